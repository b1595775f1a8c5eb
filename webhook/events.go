package webhook

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jobfit/jobfit/internal/text"
	"github.com/jobfit/jobfit/policy"
)

const (
	reasonWarning  = "JobfitWarning"
	reasonAudit    = "JobfitAudit"
	reasonRejected = "PolicyRejected"
	reasonConflict = "PolicyConflict"

	eventsPerSecond = 5
	eventBurst      = 25
	eventQueueSize  = 256
	eventMemory     = 2048
	eventPatience   = 10 * time.Second
	maxEventLength  = 1000
)

type event struct {
	about        corev1.ObjectReference
	kind, reason string
	lines        []string
}

// events sends Events off the request path. client-go's recorder limits the rate for each object
// only, which is no limit in a burst of ten thousand Jobs.
type events struct {
	queue   chan event
	told    *lru.Cache
	writer  client.Writer
	log     *slog.Logger
	dropped prometheus.Counter
}

func newEvents(writer client.Writer, log *slog.Logger, dropped prometheus.Counter) *events {
	return &events{make(chan event, eventQueueSize), lru.New(eventMemory), writer, log, dropped}
}

// send never waits, and reports whether there was room.
func (e *events) send(ev event) bool {
	select {
	case e.queue <- ev:
		return true
	default:
		e.dropped.Inc()
		return false
	}
}

// sendOnce gives a Job of a thousand pods one Event for each version of its policy.
func (e *events) sendOnce(ev event, version *policy.Policy) {
	key := struct {
		uid          types.UID
		kind, reason string
		version      *policy.Policy
	}{ev.about.UID, ev.kind, ev.reason, version}
	if _, told := e.told.Get(key); !told && e.send(ev) {
		e.told.Add(key, nil)
	}
}

// Start sends what is queued, until the context ends.
func (e *events) Start(ctx context.Context) error {
	limiter := rate.NewLimiter(eventsPerSecond, eventBurst)
	for limiter.Wait(ctx) == nil {
		select {
		case <-ctx.Done():
		case ev := <-e.queue:
			e.create(ctx, ev)
		}
	}
	return nil
}

func (e *events) create(ctx context.Context, ev event) {
	ctx, cancel := context.WithTimeout(ctx, eventPatience)
	defer cancel()
	now, message := metav1.Now(), text.Cut(strings.Join(ev.lines, " | "), maxEventLength)
	// Replicas that have the same news pick the same name, so it is stored once.
	sum := sha256.Sum256([]byte(string(ev.about.UID) + ev.about.ResourceVersion + ev.reason + message))
	err := e.writer.Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: ev.about.Namespace, Name: fmt.Sprintf("jobfit.%x", sum[:10])},
		InvolvedObject: ev.about, Type: ev.kind, Reason: ev.reason, Message: message,
		Source: corev1.EventSource{Component: "jobfit"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		e.dropped.Inc()
		e.log.Warn("could not send an Event", "namespace", ev.about.Namespace, "name", ev.about.Name, "error", err.Error())
	}
}
