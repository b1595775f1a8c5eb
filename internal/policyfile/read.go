// Package policyfile reads policies from files, as ConfigMaps or bare, and finds all that is wrong with them.
package policyfile

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/jobfit/jobfit/internal/manifest"
	"github.com/jobfit/jobfit/internal/text"
	"github.com/jobfit/jobfit/policy"
)

// maxFileBytes leaves room for thousands of ConfigMaps in one file.
const maxFileBytes = 16 << 20

// A file that does not parse is told from a bare policy by its text.
var (
	hasKind      = regexp.MustCompile(`kind["']?\s*:`)
	hasConfigMap = regexp.MustCompile(`kind["']?\s*:\s*["']?(ConfigMap|List)`)
)

type reader struct {
	namespace string
	set       *policy.Set
	// sources says where each policy of the set is from.
	sources  map[*policy.Policy]string
	bare     []*policy.Policy
	findings []Finding
}

// Read returns the valid policies of files, folders and stdin, and the findings about all of them.
// namespace is the one that jobfit reads policies from.
func Read(paths []string, stdin io.Reader, namespace string) (*policy.Set, []Finding) {
	r := &reader{namespace: namespace, set: policy.NewSet(), sources: map[*policy.Policy]string{}}
	names, err := manifest.Expand(paths)
	if err != nil {
		r.report(Invalid, err.Error())
	}
	for _, name := range names {
		if file, err := manifest.Open(name, stdin, maxFileBytes); err != nil {
			r.report(Invalid, err.Error())
		} else {
			r.readFile(file)
		}
	}
	r.nameBarePolicies()
	for _, c := range r.set.Conflicts() {
		r.report(Unused, r.sources[c.Loser], c.String())
	}
	if r.set.Len() == 0 && !slices.ContainsFunc(r.findings, func(f Finding) bool { return f.Severity == Invalid }) {
		r.report(Invalid, strings.Join(paths, ", "),
			"no policy found; give ConfigMaps with the key "+policy.DataKey+", or a file that starts with apiVersion: "+policy.APIVersion)
	}
	return r.set, r.findings
}

func (r *reader) readFile(file manifest.File) {
	if !hasKind.Match(file.Text) {
		r.readBare(file)
		return
	}
	objects, err := file.Objects()
	switch {
	case err != nil && hasConfigMap.Match(file.Text):
		r.report(Invalid, err.Error())
	case err != nil || (len(objects) == 1 && objects[0].APIVersion == policy.APIVersion):
		r.readBare(file)
	default:
		lines := strings.Split(string(file.Text), "\n")
		for _, o := range objects {
			if o.Kind == "ConfigMap" {
				r.readConfigMap(o, file.Name, lines)
			} else if !o.EmptyList {
				r.report(Warning, o.String(), "skipped, because it is not a ConfigMap")
			}
		}
	}
}

func (r *reader) readBare(file manifest.File) {
	p, err := policy.Load("", file.Text)
	if err != nil {
		r.reportFaults(err, func(line int) string { return atLine(file.Name, line) })
		return
	}
	r.bare = append(r.bare, p)
	r.accept(p, file.Name)
}

func (r *reader) readConfigMap(o manifest.Object, file string, lines []string) {
	var cm corev1.ConfigMap
	if err := manifest.Decode(o, &cm); err != nil {
		r.report(Invalid, strings.Replace(err.Error(), policy.DataKey+": is a mapping where Kubernetes wants text; put it in quotes",
			policy.DataKey+": is a mapping where Kubernetes wants text; write "+policy.DataKey+": |", 1))
		return
	}
	if !r.checkMetadata(o, &cm) {
		return
	}
	p, err := policy.FromConfigMap(&cm)
	if err != nil {
		start := blockStart(lines, o.Line, cm.Data[policy.DataKey])
		r.reportFaults(err, func(line int) string {
			switch {
			case line == 0:
				return o.String()
			case start == 0:
				return fmt.Sprintf("%s: line %d of %s", o, line, policy.DataKey)
			}
			return manifest.Object{Source: atLine(file, start+line), Kind: o.Kind, Name: o.Name}.String()
		})
		return
	}
	if first := r.set.Get(p.Name); first != nil {
		r.report(Unused, o.String(), "replaces "+r.sources[first]+", which has the same name; rename or remove one")
	}
	r.set.Put(p)
	r.accept(p, o.String())
}

// checkMetadata reports what would keep jobfit from seeing a ConfigMap, and whether to load it.
func (r *reader) checkMetadata(o manifest.Object, cm *corev1.ConfigMap) bool {
	label, labelled := cm.Labels[policy.LabelPolicy]
	if !labelled && !holdsPolicy(cm) {
		r.report(Warning, o.String(), "skipped, because it has neither the label "+policy.LabelPolicy+" nor the key "+policy.DataKey)
		return false
	}
	if label != "true" {
		r.report(Unused, o.String(), "metadata.labels", `jobfit would not read this policy; add the label `+policy.LabelPolicy+`: "true"`)
	}
	if cm.Namespace != "" && cm.Namespace != r.namespace {
		r.report(Warning, o.String(), "metadata.namespace", fmt.Sprintf(
			"jobfit reads policies in %s, not in %s; change it, or pass --policy-namespace if jobfit runs there", r.namespace, text.Quote(cm.Namespace)))
	}
	if cm.Name == "" {
		r.report(Invalid, o.String(), "metadata.name", "is required; name the ConfigMap after its queue")
	}
	return cm.Name != ""
}

// holdsPolicy also knows a policy that is under the wrong key.
func holdsPolicy(cm *corev1.ConfigMap) bool {
	for key, value := range cm.Data {
		if key == policy.DataKey || strings.Contains(value, policy.APIVersion) {
			return true
		}
	}
	return cm.BinaryData[policy.DataKey] != nil
}

func (r *reader) accept(p *policy.Policy, source string) {
	r.sources[p] = source
	for _, warning := range p.Warnings() {
		r.report(Warning, source, warning)
	}
}

// nameBarePolicies puts them in the set last, so that a made-up name replaces no other policy.
func (r *reader) nameBarePolicies() {
	for _, p := range r.bare {
		for base, n := p.Name, 2; r.set.Get(p.Name) != nil; n++ {
			p.Name = fmt.Sprintf("%.55s-%d", base, n)
		}
		r.set.Put(p)
	}
}
