package tools

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReleasesAreCheckedAndUnpacked(t *testing.T) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	require.NoError(t, packed.AddFS(fstest.MapFS{"etcd-v1/etcd": {Data: []byte("store")}, "etcd-v1/README": {}}))
	require.NoError(t, packed.Close())
	require.NoError(t, zipped.Close())
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"kubectl":        {Data: []byte("client")},
		"kubectl.sha256": {Data: fmt.Appendf(nil, "%x", sha256.Sum256([]byte("client")))},
		"etcd.tar.gz":    {Data: archive.Bytes()},
		"SUMS":           {Data: fmt.Appendf(nil, "00  other.tar.gz\n%x  etcd.tar.gz\n", sha256.Sum256(archive.Bytes()))},
	}))
	defer server.Close()
	b := bundle{programs: []string{"etcd", "kubectl"}, releases: []release{
		besideSum(server.URL+"/kubectl", ".sha256"), {server.URL + "/etcd.tar.gz", server.URL + "/SUMS"},
	}}
	dir := t.TempDir()
	require.NoError(t, b.install(dir))
	for name, want := range map[string]string{"etcd": "store", "kubectl": "client"} {
		got, err := os.ReadFile(filepath.Join(dir, "bin", name))
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
	assert.NoFileExists(t, filepath.Join(dir, "bin", "README"))

	b.releases, dir = []release{{server.URL + "/kubectl", server.URL + "/SUMS"}}, t.TempDir()
	assert.ErrorContains(t, b.install(dir), "does not list")
	assert.NoFileExists(t, filepath.Join(dir, "bin", "kubectl"))
}

func TestIncompleteAssetsAreAnError(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", t.TempDir())
	_, err := Path("kube-scheduler")
	assert.ErrorContains(t, err, "KUBEBUILDER_ASSETS has no kube-scheduler")
}
