package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func newManifests(genericiooptions.IOStreams) *cobra.Command {
	return &cobra.Command{Use: "manifests", Short: "Not built yet"}
}
