package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func newDoctor(genericiooptions.IOStreams) *cobra.Command {
	return &cobra.Command{Use: "doctor", Short: "Not built yet"}
}
