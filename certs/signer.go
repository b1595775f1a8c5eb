package certs

import (
	"crypto/x509"
	"net"
	"slices"
	"sync"

	cmtls "github.com/cert-manager/cert-manager/pkg/server/tls"
	"github.com/cert-manager/cert-manager/pkg/server/tls/authority"
)

// signer puts the registration's names into each certificate. DynamicSource's own list is fixed,
// and takes no IP address.
type signer struct {
	cmtls.Authority

	mu    sync.Mutex
	hosts []string
	renew chan<- struct{}
}

func (s *signer) WatchRotation(renew chan<- struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.renew = renew
	s.Authority.WatchRotation(renew)
}

// setHosts asks for a new certificate if the names have changed, and reports whether they have.
func (s *signer) setHosts(hosts []string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := !slices.Equal(s.hosts, hosts)
	if changed {
		s.hosts = hosts
		signal(s.renew)
	}
	return changed
}

func (s *signer) Sign(template *x509.Certificate) (*x509.Certificate, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.hosts) == 0 {
		return nil, authority.ErrCertificateNotAvailable
	}
	for _, host := range s.hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return s.Authority.Sign(template)
}
