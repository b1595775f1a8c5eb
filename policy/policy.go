// Package policy holds what an admin writes for a queue: the types, their strict loader,
// and the lookup that finds a pod's policy. docs/policy.md describes each field.
package policy

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Policy is one queue's settings, valid and with defaults filled in. It is never changed
// once it is in a Set. A zero value or nil section means that the field was omitted.
type Policy struct {
	// Name is the ConfigMap's name, and always a valid label value.
	Name string
	// Created decides between policies that collide. It is zero for one that is not stored yet.
	Created metav1.Time

	Queue        string
	Mode         Mode
	Namespaces   []string
	AllPods      bool
	AllowSkip    bool
	JobTemplates bool
	Containers   Containers
	Storage      *Storage
	CPU          *CPU
	Memory       *Memory
	Scheduling   Scheduling
}

// Mode says whether a plan is applied or only reported.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce"
	Audit   Mode = "audit"
)

// Containers tells a pod's working container from its helpers.
type Containers struct {
	Main       Patterns
	Ignore     Patterns
	Sequential Patterns
}

// Patterns are container names, each of which may end in * to stand for any ending.
type Patterns []string

// Match reports whether any pattern covers the name.
func (p Patterns) Match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}

// Storage sizes the main container's ephemeral-storage.
type Storage struct {
	MaxWdir      Size
	CoreCount    Cores
	Offset       Size
	LimitPercent Percent
	MinRequest   Size
	MaxRequest   Size
	// Override is `existing: override`.
	Override  bool
	SizeLimit SizeLimit
	Workdir   *Workdir
	Env       Env
}

// SizeLimit says what becomes of the sizeLimit of a disk-backed emptyDir.
type SizeLimit string

// The choices for storage.sizeLimit.
const (
	SizeLimitStrip SizeLimit = "strip"
	SizeLimitKeep  SizeLimit = "keep"
	SizeLimitCover SizeLimit = "cover"
)

// Workdir is an emptyDir that the main container should have.
type Workdir struct {
	Volume    string
	MountPath string
}

// Env names the variables that tell a job its storage request and limit.
type Env struct {
	Request string
	Limit   string
}

// CPU scales the main container's CPU request.
type CPU struct {
	RequestPercent Percent
}

// Memory scales the main container's memory request and gives it a limit.
type Memory struct {
	RequestPercent Percent
	LimitPercent   Percent
	// LimitHeadroom is a pointer because a headroom of zero still asks for a limit.
	LimitHeadroom *Size
}

// Scheduling holds the hints and settings for the scheduler.
type Scheduling struct {
	Placement           Placement
	Sizes               Sizes
	SeparateSizes       bool
	SmallNodes          map[string]string
	SoftenAntiAffinity  bool
	PriorityClasses     []PriorityClass
	NodeSelector        map[string]string
	Tolerations         []corev1.Toleration
	SchedulerName       string
	Annotations         map[string]string
	ActiveDeadline      int64 // seconds
	ProtectFromEviction bool
}

// Placement says whether pods should fill few nodes or share many.
type Placement string

// The choices for scheduling.placement.
const (
	Pack   Placement = "pack"
	Spread Placement = "spread"
)

// Sizes are the thresholds of the size classes.
type Sizes struct {
	Medium Threshold
	Large  Threshold
}

// Threshold is reached by a pod that has either value.
type Threshold struct {
	CPU    Cores
	Memory Size
}

// PriorityClass names the class of the pods that have all of PodLabels.
type PriorityClass struct {
	Name      string
	PodLabels map[string]string
}

// Warnings lists what is valid but unlikely to do what the admin wants.
func (p *Policy) Warnings() []string {
	var warnings []string
	if p.Scheduling.Placement == Pack && p.Storage == nil {
		warnings = append(warnings, "scheduling.placement: pack without disk requests overfills nodes' disks; add a storage section")
	}
	if s := p.Scheduling; s.SoftenAntiAffinity && s.Placement == Spread {
		warnings = append(warnings, "scheduling.softenAntiAffinity: frees no node under placement: spread; use pack")
	}
	return warnings
}
