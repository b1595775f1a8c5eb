package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/jobfit/jobfit/internal/manifest"
	"github.com/jobfit/jobfit/internal/policyfile"
	"github.com/jobfit/jobfit/policy"
)

// policyFlags is -p.
type policyFlags struct {
	paths []string
}

func (p *policyFlags) addFlags(cmd *cobra.Command) {
	addFilesFlag(cmd, &p.paths, "policy", "p", "policy `file` or folder, or - for stdin; repeats (default: the cluster's policies)")
}

// given reports whether the policies come from files.
func (p *policyFlags) given() bool { return len(p.paths) > 0 }

// checkStdin refuses "-" for both -p and the other files.
func (p *policyFlags) checkStdin(others []string) error {
	if slices.Contains(p.paths, manifest.Stdin) && slices.Contains(others, manifest.Stdin) {
		return usageError{errors.New("-p and -f cannot both read stdin; name a file for one of them")}
	}
	return nil
}

// load returns the policies of -p, or without it the cluster's, and prints the warnings about them.
func (p *policyFlags) load(ctx context.Context, kube *kubeFlags, streams genericiooptions.IOStreams) (*policy.Set, error) {
	if !p.given() {
		return clusterPolicies(ctx, kube, streams.ErrOut)
	}
	set, findings := policyfile.Read(p.paths, streams.In, kube.policyNamespace)
	var errs []string
	for _, f := range findings {
		if f.Severity == policyfile.Invalid {
			errs = append(errs, f.String())
		} else {
			printWarning(streams.ErrOut, f.String())
		}
	}
	if len(errs) > 0 {
		return nil, errors.New(strings.Join(errs, "\nerror: "))
	}
	return set, nil
}

func clusterPolicies(ctx context.Context, kube *kubeFlags, errOut io.Writer) (*policy.Set, error) {
	config, err := kube.restConfig()
	if errors.Is(err, errNoCluster) {
		return nil, fmt.Errorf("%w, or name policy files with -p", err)
	} else if err != nil {
		return nil, err
	}
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	list, err := client.ConfigMaps(kube.policyNamespace).List(ctx, metav1.ListOptions{LabelSelector: policy.LabelPolicy + "=true"})
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's policies: %w; to do without, name policy files with -p", err)
	}
	if len(list.Items) == 0 {
		printWarning(errOut, fmt.Sprintf("namespace %s holds no policy; if jobfit runs in another, pass --policy-namespace", kube.policyNamespace))
	}
	return storedPolicies(list.Items, errOut), nil
}

// storedPolicies loads a cluster's policy ConfigMaps. As in the webhook, a bad one affects no other.
func storedPolicies(configMaps []corev1.ConfigMap, errOut io.Writer) *policy.Set {
	set := policy.NewSet()
	for i := range configMaps {
		cm := &configMaps[i]
		if p, err := policy.FromConfigMap(cm); err == nil {
			set.Put(p)
		} else {
			first, _, _ := strings.Cut(err.Error(), "\n")
			printWarning(errOut, fmt.Sprintf("policy %s is invalid and left out, though a running jobfit keeps its last good version: %s", cm.Name, first))
		}
	}
	for _, c := range set.Conflicts() {
		printWarning(errOut, fmt.Sprintf("policy %s: %s", c.Loser.Name, c))
	}
	return set
}
