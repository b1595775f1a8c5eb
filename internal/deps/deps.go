// Package deps pins modules until the code that uses them lands.
package deps

import (
	_ "github.com/cert-manager/cert-manager/pkg/server/tls"
	_ "github.com/evanphx/json-patch/v5"
	_ "github.com/go-json-experiment/json"
	_ "github.com/prometheus/client_golang/prometheus/testutil"
	_ "github.com/rogpeppe/go-internal/testscript"
	_ "github.com/spf13/cobra"
	_ "github.com/stretchr/testify/require"
	_ "go.yaml.in/yaml/v3"
	_ "golang.org/x/term"
	_ "golang.org/x/text/encoding/unicode"
	_ "gomodules.xyz/jsonpatch/v2"
	_ "k8s.io/cli-runtime/pkg/genericclioptions"
	_ "k8s.io/component-helpers/resource"
	_ "k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	_ "pgregory.net/rapid"
	_ "sigs.k8s.io/controller-runtime"
	_ "sigs.k8s.io/controller-runtime/pkg/certwatcher"
	_ "sigs.k8s.io/controller-runtime/pkg/client/fake"
	_ "sigs.k8s.io/controller-runtime/pkg/envtest"
	_ "sigs.k8s.io/yaml"
)
