package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func newServe(genericiooptions.IOStreams) *cobra.Command {
	return &cobra.Command{Use: "serve", Short: "Not built yet"}
}
