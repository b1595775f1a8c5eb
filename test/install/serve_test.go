package install

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certutil "k8s.io/client-go/util/cert"

	"github.com/jobfit/jobfit/test/harness"
)

func served(t *testing.T, s *harness.Server) *x509.Certificate {
	certificate, err := s.Certificate(&tls.Config{InsecureSkipVerify: true})
	require.NoError(t, err)
	return certificate
}

func TestCertDirIsReloaded(t *testing.T) {
	c, dir, address := shared.Get(t), t.TempDir(), harness.FreeAddress()
	defer unregister(t)
	require.NoError(t, c.Register(t.Context(), address))
	refused, err := c.Serve(t.Context(), address, "--cert-dir", dir)
	require.NoError(t, err)
	assert.ErrorContains(t, refused.AwaitReady(t.Context()), "it must hold a matching tls.crt and tls.key")

	write := func(host string) {
		cert, key, err := certutil.GenerateSelfSignedCertKey(host, nil, nil)
		require.NoError(t, errors.Join(err, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600), os.WriteFile(filepath.Join(dir, "tls.crt"), cert, 0o600)))
	}
	write("first")
	s, err := c.Serve(t.Context(), address, "--cert-dir", dir, "--shutdown-delay=0s")
	require.NoError(t, err)
	require.NoError(t, s.AwaitReady(t.Context()))
	assert.Equal(t, []string{"first"}, served(t, s).DNSNames)
	write("second")
	harness.Eventually(t, "the new certificate", func() error { return served(t, s).VerifyHostname("second") })
	assert.Empty(t, run(t, "kubectl", "get", "mutatingwebhookconfiguration/jobfit", "-o", "jsonpath={.webhooks[*].clientConfig.caBundle}").Stdout)
	assert.NoError(t, s.Terminate())
}
