package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/jobfit/jobfit/internal/cluster"
	"github.com/jobfit/jobfit/internal/explain"
	"github.com/jobfit/jobfit/internal/text"
)

func newExplain(streams genericiooptions.IOStreams) *cobra.Command {
	var source sourceFlags
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "explain POD",
		Short: "Say what jobfit did to a pod, and why it waits or was evicted",
		Long: `Say which policy a pod got and why, and show each change with its arithmetic.
For a pod that has no node, say why it waits. For one that was evicted for disk,
name the limit that it hit and the field to raise.`,
		Example: `  # Why does this pod wait?
  jobfit explain train-x7k2p -n batch

  # The same, from a dump
  jobfit explain train-x7k2p -f dump.yaml`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := source.read(cmd.Context(), streams)
			if err != nil {
				return err
			}
			pod, err := v.findPod(cmd.Context(), strings.TrimPrefix(strings.TrimPrefix(args[0], "pods/"), "pod/"))
			if err != nil {
				return err
			}
			e, err := explain.Explain(cmd.Context(), v.source, v.facts, v.policies, pod)
			if err != nil {
				return err
			}
			return printResult(streams.Out, output.format, e)
		},
	}
	source.addFlags(cmd)
	source.addNamespaceFlags(cmd, "the pod's namespace (default: the context's, or any in a dump)")
	output.addFlags(cmd, formatTable, formatJSON, formatYAML)
	return cmd
}

func (v *view) findPod(ctx context.Context, name string) (*corev1.Pod, error) {
	if name == "" {
		return nil, usageError{errors.New("the name of the pod is empty")}
	}
	pods, err := cluster.List(ctx, v.source, cluster.Pods, cluster.Filter{Namespace: v.namespace, Name: name})
	switch {
	case err != nil:
		return nil, err
	case len(pods) > 1:
		return nil, fmt.Errorf("pod %s is in namespaces %s and %s; choose with -n", text.Quote(name), pods[0].Namespace, pods[1].Namespace)
	case len(pods) == 1:
		return pods[0], nil
	case v.namespace != "":
		return nil, fmt.Errorf("namespace %s has no pod %q; name another with -n, or use -A", v.namespace, name)
	}
	return nil, fmt.Errorf("no namespace has a pod %q", name)
}
