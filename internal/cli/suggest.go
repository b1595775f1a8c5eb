package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/jobfit/jobfit/internal/cluster"
	"github.com/jobfit/jobfit/internal/suggest"
	"github.com/jobfit/jobfit/policy"
)

func newSuggest(streams genericiooptions.IOStreams) *cobra.Command {
	var source sourceFlags
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "suggest [-n NAMESPACE]",
		Short: "Write a starter policy that fits the cluster's nodes",
		Long: `Write a commented policy for the default queue, in audit mode. It is sized from
the nodes' disk for each core and the sizeLimits of present job pods, so that a
node full of jobs does not overcommit its disk.`,
		Example: `  # Write a policy, see what it would do, and apply it
  jobfit suggest > policy.yaml
  jobfit report -A -p policy.yaml
  kubectl apply -f policy.yaml`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			from, err := source.open(streams)
			if err != nil {
				return err
			}
			namespace := source.namedNamespace()
			text, err := suggest.Policy(cmd.Context(), from, namespace)
			if err != nil {
				return err
			}
			name := strings.TrimRight(fmt.Sprintf("%.63s", policy.DefaultQueue+"-"+namespace), "-")
			cm := policy.ConfigMap(source.kube.policyNamespace, name, text)
			if _, err := policy.FromConfigMap(cm); err != nil {
				return usageError{err}
			}
			if old, _ := cluster.Get(cmd.Context(), from, cluster.ConfigMaps, cm.Namespace, name); old != nil {
				printWarning(streams.ErrOut, "applying this would replace the ConfigMap "+name+", which exists")
			}
			return printData(streams.Out, output.format, cm)
		},
	}
	source.addFlags(cmd)
	source.addNamespaceFlags(cmd, "write a policy for this namespace only (default: for all)")
	output.addFlags(cmd, formatYAML, formatJSON)
	return cmd
}
