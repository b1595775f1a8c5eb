package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func newExplain(genericiooptions.IOStreams) *cobra.Command {
	return &cobra.Command{Use: "explain", Short: "Not built yet"}
}
