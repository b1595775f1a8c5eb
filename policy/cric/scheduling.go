package cric

import (
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/jobfit/jobfit/policy"
)

const (
	keyUseDeadline   = "k8s.use_active_deadline_seconds"
	keyAffinity      = "k8s.scheduler.use_score_mcore_affinity"
	keyAntiAffinity  = "k8s.scheduler.use_score_mcore_anti_affinity"
	keyPriorityClass = "k8s.scheduler.priorityClassName"
	keySafeToEvict   = "k8s.annotations.safe_to_evict"
)

// resourceTypes are those that can have a priority class of their own.
var resourceTypes = []string{"score", "score_himem", "mcore", "mcore_himem"}

type scheduling struct {
	Placement           policy.Placement `yaml:"placement,omitempty"`
	SeparateSizes       bool             `yaml:"separateSizes,omitempty"`
	PriorityClasses     []priorityClass  `yaml:"priorityClasses,omitempty"`
	ActiveDeadline      string           `yaml:"activeDeadline,omitempty"`
	ProtectFromEviction bool             `yaml:"protectFromEviction,omitempty"`
}

type priorityClass struct {
	Name      string            `yaml:"name"`
	PodLabels map[string]string `yaml:"podLabels,omitempty,flow"`
}

func (c *converter) scheduling() scheduling {
	s := scheduling{
		SeparateSizes:       c.flag(keyAntiAffinity, false),
		PriorityClasses:     c.priorityClasses(),
		ProtectFromEviction: !c.safeToEvict(),
	}
	if c.flag(keyAffinity, true) {
		s.Placement = policy.Pack
	}
	if c.flag(keyUseDeadline, true) {
		s.ActiveDeadline = c.deadline()
	}
	return s
}

// safeToEvict differs from other switches in that null does not turn it off.
func (c *converter) safeToEvict() bool {
	if c.params[keySafeToEvict].unset() {
		delete(c.params, keySafeToEvict)
	}
	return c.flag(keySafeToEvict, true)
}

func (c *converter) priorityClasses() []priorityClass {
	var classes []priorityClass
	add := func(key string, labels map[string]string) {
		switch v := c.take(key); {
		case v.unset():
		case v.name() == "" || len(validation.IsDNS1123Subdomain(v.name())) > 0:
			c.warn(key, "not carried over: "+v.String()+" cannot be the name of a PriorityClass; write one in lower case, without _")
		case strings.HasPrefix(v.name(), "system-"):
			c.warn(key, "not carried over: "+v.String()+" is reserved for the cluster's own pods; create a PriorityClass for jobs")
		default:
			classes = append(classes, priorityClass{v.name(), labels})
		}
	}
	for _, resourceType := range resourceTypes {
		add(keyPriorityClass+"."+resourceType, map[string]string{"resourceType": strings.ToUpper(resourceType)})
	}
	add(keyPriorityClass, nil)
	return classes
}

func (c *converter) deadline() string {
	const hour = 3600
	given := c.fields["maxtime"]
	seconds, ok := given.number()
	switch {
	case given.unset() || ok && seconds == 0:
		return ""
	case !ok || seconds < 0 || seconds > math.MaxInt32:
		c.warn("maxtime", "is "+given.String()+", so the queue gets no deadline; write a number of seconds, such as 345600")
		return ""
	case math.Mod(seconds, hour) == 0:
		return formatNumber(seconds/hour) + "h"
	}
	return formatNumber(math.Ceil(seconds)) + "s"
}
