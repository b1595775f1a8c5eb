package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func newSuggest(genericiooptions.IOStreams) *cobra.Command {
	return &cobra.Command{Use: "suggest", Short: "Not built yet"}
}
