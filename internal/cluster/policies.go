package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/jobfit/jobfit/policy"
)

// InvalidPolicy is a labelled ConfigMap that does not load.
type InvalidPolicy struct {
	Name string
	Err  error
}

// ReadPolicies loads the policies of jobfit's namespace. A bad one does not affect the others.
func ReadPolicies(ctx context.Context, s *Source, namespace string) (*policy.Set, []InvalidPolicy, error) {
	set := policy.NewSet()
	var invalid []InvalidPolicy
	filter := Filter{Namespace: namespace, Labels: labels.Set{policy.LabelPolicy: "true"}}
	err := Each(ctx, s, ConfigMaps, filter, func(configMap *corev1.ConfigMap) error {
		if p, err := policy.FromConfigMap(configMap); err != nil {
			invalid = append(invalid, InvalidPolicy{configMap.Name, err})
		} else {
			set.Put(p)
		}
		return nil
	})
	return set, invalid, err
}
