package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jobfit/jobfit/policy"
)

// Await calls check until it returns nil.
func Await(ctx context.Context, what string, check func() error) error {
	var last error
	if err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, Patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, errors.Join(last, err))
	}
	return nil
}

// SetNamespace creates a namespace that pods can be created in, or replaces its labels.
// An empty mode or queue leaves that label out.
func (c *Cluster) SetNamespace(ctx context.Context, name string, mode policy.Mode, queue string) error {
	labels := map[string]string{policy.LabelMode: string(mode), policy.KeyQueue: queue}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	if err := c.Put(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}}))
}

// Put creates or replaces objects.
func (c *Cluster) Put(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		err := c.Client.Create(ctx, object.DeepCopyObject().(client.Object))
		if err != nil && client.IgnoreAlreadyExists(err) == nil {
			err = c.Client.Update(ctx, object.DeepCopyObject().(client.Object))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var marks atomic.Int64

// Sync returns once jobfit and the API server act on the policies and namespaces written so far.
// A watch keeps the order of writes, so it writes one more of each and waits for a pod that shows both.
func (c *Cluster) Sync(ctx context.Context) error {
	n := marks.Add(1)
	queue, want := fmt.Sprint("sync-", n), resource.MustParse(fmt.Sprint(n, "Gi"))
	err := errors.Join(
		c.Put(ctx, Policy("sync", fmt.Sprintf("queue: %s\nstorage: {maxwdir: %dGi}", queue, n))),
		c.SetNamespace(ctx, "sync", policy.Enforce, queue),
	)
	if err != nil {
		return err
	}
	return Await(ctx, "jobfit to see the latest policies", func() error {
		pod := Pod("sync", "probe", "", "")
		if err := c.Client.Create(ctx, pod, client.DryRunAll); err != nil {
			return err
		}
		if got := pod.Spec.Containers[0].Resources.Requests.StorageEphemeral(); !got.Equal(want) {
			return fmt.Errorf("the probe got %s of disk, not %s", got, &want)
		}
		return nil
	})
}

// AwaitPod returns the first pod with these labels, which some controller is about to make.
func (c *Cluster) AwaitPod(ctx context.Context, namespace string, labels map[string]string) (*corev1.Pod, error) {
	var pods corev1.PodList
	err := Await(ctx, fmt.Sprint("a pod with ", labels), func() error {
		if err := c.Client.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabels(labels)); err != nil || len(pods.Items) > 0 {
			return err
		}
		return errors.New("there is none")
	})
	if err != nil {
		return nil, err
	}
	return &pods.Items[0], nil
}

// RunJob creates a Job, and returns the pod that the Job controller makes for it.
func (c *Cluster) RunJob(ctx context.Context, job *batchv1.Job) (*corev1.Pod, error) {
	if err := c.Client.Create(ctx, job.DeepCopy()); err != nil {
		return nil, err
	}
	return c.AwaitPod(ctx, job.Namespace, map[string]string{batchv1.JobNameLabel: job.Name})
}
