package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func newImport(genericiooptions.IOStreams) *cobra.Command {
	return &cobra.Command{Use: "import", Short: "Not built yet"}
}
