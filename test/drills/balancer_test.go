//go:build long

package drills

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jobfit/jobfit/test/harness"
)

// balancer stands in for a Service: new connections go to the replicas that were ready at the last
// probe, and old ones stay where they are.
type balancer struct {
	address string
	mu      sync.Mutex
	ready   []*harness.Server
}

func newBalancer(t *testing.T) *balancer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	b := &balancer{address: listener.Addr().String()}
	go func() {
		for turn := 0; ; turn++ {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go b.forward(connection, turn)
		}
	}()
	return b
}

func (b *balancer) forward(front net.Conn, turn int) {
	defer front.Close()
	backends := b.backends()
	if len(backends) == 0 {
		return
	}
	back, err := net.Dial("tcp", backends[turn%len(backends)].Address)
	if err != nil {
		return
	}
	go func() {
		defer back.Close()
		_, _ = io.Copy(back, front)
	}()
	_, _ = io.Copy(front, back)
}

func (b *balancer) backends() []*harness.Server {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.ready)
}

// follow probes a replica as often as the chart's readinessProbe does.
func (b *balancer) follow(ctx context.Context, replica *harness.Server) {
	probe := func() {
		ready := replica.Ready() == nil
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.ready = slices.DeleteFunc(b.ready, func(s *harness.Server) bool { return s == replica }); ready {
			b.ready = append(b.ready, replica)
		}
	}
	probe()
	go func() {
		for ctx.Err() == nil {
			time.Sleep(2 * time.Second)
			probe()
		}
	}()
}
