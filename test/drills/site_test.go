//go:build long

// Package drills does to two jobfit replicas what a year of production would, while pods are being created.
package drills

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jobfit/jobfit/config"
	"github.com/jobfit/jobfit/policy"
	"github.com/jobfit/jobfit/test/harness"
)

// site is a cluster with the chart installed, and replicas behind a balancer.
type site struct {
	*harness.Cluster
	*balancer
	t    *testing.T
	pods atomic.Int64
}

func newSite(t *testing.T) *site {
	s := &site{Cluster: harness.New(t, harness.Options{}), balancer: newBalancer(t), t: t}
	s.install("Fail")
	require.NoError(t, s.SetNamespace(t.Context(), "batch", policy.Enforce, ""))
	return s
}

func (s *site) install(failurePolicy string) {
	s.run("helm", "upgrade", "--install", "jobfit", "../../config/chart", "-n", config.DefaultNamespace, "--create-namespace", "--set",
		"webhook.url=https://"+s.address+",webhook.failurePolicy="+failurePolicy+
			",policies.default.apiVersion=jobfit.io/v1,policies.default.storage.maxwdir=1Gi")
}

func (s *site) run(tool string, args ...string) {
	_, err := s.Tool(s.t.Context(), "", tool, args...)
	require.NoError(s.t, err)
}

// start starts replicas at the same moment, and waits until they take requests.
func (s *site) start(count int, args ...string) []*harness.Server {
	replicas := make([]*harness.Server, count)
	var group sync.WaitGroup
	for i := range replicas {
		group.Go(func() {
			var err error
			replicas[i], err = s.Serve(s.t.Context(), harness.FreeAddress(), args...)
			assert.NoError(s.t, err)
		})
	}
	group.Wait()
	for _, r := range replicas {
		require.NoError(s.t, r.AwaitReady(s.t.Context()))
		s.follow(s.t.Context(), r)
	}
	return replicas
}

// createPod fails unless the pod is stored with this much disk.
func (s *site) createPod(namespace, disk string) error {
	pod := harness.Pod(namespace, fmt.Sprint("pod-", s.pods.Add(1)), "", "")
	if err := s.Client.Create(context.Background(), pod); err != nil {
		return err
	}
	if got := pod.Spec.Containers[0].Resources.Requests.StorageEphemeral().String(); got != disk {
		return fmt.Errorf("%s has %s of disk, not %s", pod.Name, got, disk)
	}
	return nil
}

func (s *site) bundle() []*x509.Certificate {
	var registration admissionv1.MutatingWebhookConfiguration
	assert.NoError(s.t, s.Client.Get(context.Background(), client.ObjectKey{Name: "jobfit"}, &registration))
	bundle, _ := certutil.ParseCertsPEM(registration.Webhooks[0].ClientConfig.CABundle)
	return bundle
}

func trusting(bundle ...*x509.Certificate) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	for _, ca := range bundle {
		config.RootCAs.AddCert(ca)
	}
	return config
}

// underLoad runs a drill while pods are created, of which none may be rejected or unsized.
// The API server keeps its connections, so new ones are tried beside it, with the caBundle
// of a second ago, as a slow API server would have it.
func (s *site) underLoad(name string, drill func()) {
	var failures, handshakes atomic.Int64
	ctx, stop := context.WithCancel(s.t.Context())
	var group sync.WaitGroup
	repeat := func(pause time.Duration, try func() error) {
		group.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(pause) {
				if err := try(); err != nil && failures.Add(1) <= 3 {
					s.t.Errorf("%s: %v", name, err)
				}
			}
		})
	}
	first := s.pods.Load()
	for range 4 {
		repeat(50*time.Millisecond, func() error { return s.createPod("batch", "1Gi") })
	}
	history := slices.Repeat([][]*x509.Certificate{s.bundle()}, 5)
	repeat(200*time.Millisecond, func() (err error) {
		history = append(history[1:], s.bundle())
		for _, replica := range s.backends() {
			_, stale := replica.Certificate(trusting(history[0]...))
			_, fresh := replica.Certificate(trusting(history[len(history)-1]...))
			handshakes.Add(2)
			err = errors.Join(err, stale, fresh)
		}
		return err
	})
	defer func() {
		stop()
		group.Wait()
		s.t.Logf("%s: %d failures in %d pods and %d new connections", name, failures.Load(), s.pods.Load()-first, handshakes.Load())
	}()
	drill()
	time.Sleep(time.Second)
}
