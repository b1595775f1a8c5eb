package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func newValidate(genericiooptions.IOStreams) *cobra.Command {
	return &cobra.Command{Use: "validate", Short: "Not built yet"}
}
