package harness

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jobfit/jobfit/config"
	"github.com/jobfit/jobfit/internal/cli"
	"github.com/jobfit/jobfit/test/tools"
)

// Binary builds jobfit, once.
var Binary = sync.OnceValues(func() (string, error) { return tools.Build("cmd/jobfit") })

// Server is a jobfit serve process.
type Server struct {
	*Process
	// Address is the webhook's.
	Address         string
	probes, metrics string
}

// CLI runs a jobfit command in this process. Those that read a cluster need "--kubeconfig".
func CLI(ctx context.Context, stdin string, args ...string) Output {
	var stdout, stderr bytes.Buffer
	code := cli.Run(ctx, args, genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &stdout, ErrOut: &stderr})
	return Output{stdout.String(), stderr.String(), code}
}

// StartJobfit installs the registration that we ship, and returns once the API server calls jobfit.
func (c *Cluster) StartJobfit(ctx context.Context, args ...string) (*Server, error) {
	address := FreeAddress()
	if err := c.Register(ctx, address); err != nil {
		return nil, err
	}
	s, err := c.Serve(ctx, address, args...)
	if err == nil {
		err = s.AwaitReady(ctx)
	}
	if err == nil {
		err = c.AwaitWebhook(ctx)
	}
	return s, err
}

// Register is `jobfit manifests --url | kubectl apply -f -`.
func (c *Cluster) Register(ctx context.Context, address string) error {
	out := CLI(ctx, "", "manifests", "--url", "https://"+address)
	if out.Code != 0 {
		return errors.New(out.Stderr)
	}
	_, err := c.Apply(ctx, out.Stdout)
	return err
}

// Serve starts jobfit as the chart's ServiceAccount, and does not wait for it.
func (c *Cluster) Serve(ctx context.Context, address string, args ...string) (*Server, error) {
	binary, err := Binary()
	if err != nil {
		return nil, err
	}
	kubeconfig, err := c.KubeconfigOf(ctx, config.DefaultNamespace, "jobfit")
	if err != nil {
		return nil, err
	}
	return c.ServeWith(binary, kubeconfig, address, args...)
}

// ServeWith is Serve for any binary and account.
func (c *Cluster) ServeWith(binary, kubeconfig, address string, args ...string) (*Server, error) {
	s := &Server{Address: address, probes: FreeAddress(), metrics: FreeAddress()}
	var err error
	s.Process, err = c.StartProcess(binary, append([]string{"serve", "--kubeconfig", kubeconfig,
		"--webhook-bind-address", address, "--health-probe-bind-address", s.probes, "--metrics-bind-address", s.metrics}, args...)...)
	return s, err
}

// KubeconfigOf writes a kubeconfig with a ServiceAccount's token.
func (c *Cluster) KubeconfigOf(ctx context.Context, namespace, account string) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(30 * 24 * 3600))}}
	token, err := c.Core.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, account, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(c.Dir, account)
	if err != nil {
		return "", err
	}
	return dir + "/kubeconfig", clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"c": {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"c": {Token: token.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{"c": {Cluster: "c", AuthInfo: "c"}},
		CurrentContext: "c",
	}, dir+"/kubeconfig")
}

// AwaitWebhook returns once the API server refuses a bad policy, which shows that it reaches jobfit.
func (c *Cluster) AwaitWebhook(ctx context.Context) error {
	return Await(ctx, "the API server to call jobfit", func() error {
		err := c.Client.Create(ctx, Policy("probe", "no: policy"), client.DryRunAll)
		if err != nil && strings.Contains(err.Error(), "denied the request") {
			return nil
		}
		return errors.Join(errors.New("a bad policy was not refused"), err)
	})
}

// Ready asks /readyz.
func (s *Server) Ready() error {
	_, err := get("http://" + s.probes + "/readyz")
	return err
}

// AwaitReady fails at once if the process ends.
func (s *Server) AwaitReady(ctx context.Context) error {
	err := Await(ctx, "jobfit to be ready", func() error {
		if !s.Running() {
			return nil
		}
		return s.Ready()
	})
	if err != nil || !s.Running() {
		return fmt.Errorf("jobfit did not start: %w\n%s", errors.Join(err, s.err), tail(s.log))
	}
	return nil
}

// Certificate makes a new connection, and returns what the server shows.
func (s *Server) Certificate(config *tls.Config) (*x509.Certificate, error) {
	connection, err := tls.Dial("tcp", s.Address, config)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	return connection.ConnectionState().PeerCertificates[0], nil
}

// Metrics is the text of /metrics.
func (s *Server) Metrics() (string, error) { return get("http://" + s.metrics + "/metrics") }

// Metric adds up the series whose name and labels start with prefix.
func (s *Server) Metric(prefix string) (float64, error) {
	all, err := s.Metrics()
	sum := 0.0
	for line := range strings.Lines(all) {
		if strings.HasPrefix(line, prefix) {
			value, parseErr := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			sum, err = sum+value, errors.Join(err, parseErr)
		}
	}
	return sum, err
}

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

var given sync.Map

// FreeAddress returns a loopback address that nothing listens on. Its port is below those that
// the kernel hands out, so no connection takes it before its server does.
func FreeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 10000+rand.IntN(20000))
		if _, taken := given.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}
