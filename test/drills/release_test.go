//go:build long

package drills

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobfit/jobfit/policy"
	"github.com/jobfit/jobfit/test/harness"
	"github.com/jobfit/jobfit/test/tools"
)

func shell(t *testing.T, dir, script string, env ...string) string {
	root, err := tools.Root()
	require.NoError(t, err)
	cmd := exec.Command("bash", "-euc", script)
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "ROOT="+root), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func TestTheArchiveAloneSizesAPod(t *testing.T) {
	dir := t.TempDir()
	out := shell(t, dir, `DIST=$PWD "$ROOT/hack/dist.sh"; shasum -a 256 -c SHA256SUMS; tar -xzf jobfit_*.tar.gz; ./jobfit version`,
		"VERSION=v1.2.3", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	assert.Contains(t, out, "jobfit-1.2.3.tgz: OK")
	assert.Contains(t, out, "jobfit v1.2.3 ")
	sizesAPod(t, filepath.Join(dir, "jobfit"))
}

// It installs the last commit, from this repository in place of the module's address.
func TestGoInstallAloneSizesAPod(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, `git clone -q --bare "$ROOT" origin.git
		export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$PWD/origin.git.insteadOf GIT_CONFIG_VALUE_0=https://github.com/jobfit/jobfit
		GIT_ALLOW_PROTOCOL=file GOBIN=$PWD go install github.com/jobfit/jobfit/cmd/jobfit@"$(git -C origin.git rev-parse HEAD)"`,
		"GOPRIVATE=github.com/jobfit")
	sizesAPod(t, filepath.Join(dir, "jobfit"))
}

func sizesAPod(t *testing.T, binary string) {
	s := &site{Cluster: harness.New(t, harness.Options{}), t: t}
	address := harness.FreeAddress()
	_, port, _ := net.SplitHostPort(address)
	manifests, err := s.Run(t.Context(), "", binary, "manifests", "--url", "https://localhost:"+port)
	require.NoError(t, err)
	_, err = s.Apply(t.Context(), strings.Join([]string{manifests.Stdout, harness.JSON(harness.Policy("default", "storage: {maxwdir: 3Gi}"))}, "---\n"))
	require.NoError(t, err)
	server, err := s.ServeWith(binary, s.Kubeconfig, address)
	require.NoError(t, err)
	require.NoError(t, server.AwaitReady(t.Context()))
	require.NoError(t, s.SetNamespace(t.Context(), "batch", policy.Enforce, ""))
	assert.NoError(t, s.createPod("batch", "3Gi"))
}
