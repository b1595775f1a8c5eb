package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// version is set for a release, with -ldflags "-X github.com/jobfit/jobfit/internal/cli.version=v1.2.3".
var version string

// buildVersion is the release, else the module's version as Go derived it from the commit.
func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func newVersion(streams genericiooptions.IOStreams) *cobra.Command {
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Example: `  # Print the version alone
  jobfit version -o json | jq -r .version`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			build := struct {
				Version   string `json:"version"`
				GoVersion string `json:"goVersion"`
				Platform  string `json:"platform"`
			}{buildVersion(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			if output.format != formatText {
				return printData(streams.Out, output.format, build)
			}
			_, err := fmt.Fprintln(streams.Out, "jobfit", build.Version, build.GoVersion, build.Platform)
			return err
		},
	}
	output.addFlags(cmd, formatText, formatYAML, formatJSON)
	return cmd
}
