// Package deps pins modules until the code that uses them lands.
package deps
import (
_ "sigs.k8s.io/controller-runtime"
_ "sigs.k8s.io/controller-runtime/pkg/envtest"
_ "sigs.k8s.io/controller-runtime/pkg/client/fake"
_ "sigs.k8s.io/controller-runtime/pkg/certwatcher"
_ "k8s.io/component-helpers/resource"
_ "k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
_ "k8s.io/cli-runtime/pkg/genericclioptions"
_ "github.com/cert-manager/cert-manager/pkg/server/tls"
_ "gomodules.xyz/jsonpatch/v2"
_ "github.com/stretchr/testify/require"
_ "github.com/spf13/cobra"
_ "pgregory.net/rapid"
_ "github.com/rogpeppe/go-internal/testscript"
_ "github.com/evanphx/json-patch/v5"
_ "sigs.k8s.io/yaml"
_ "go.yaml.in/yaml/v3"
_ "github.com/go-json-experiment/json"
_ "golang.org/x/text/encoding/unicode"
_ "golang.org/x/term"
_ "github.com/prometheus/client_golang/prometheus/testutil"
)
