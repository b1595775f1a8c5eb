package fit

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// test/inspect holds Check against the real scheduler.

func nodesOf(names ...string) (nodes []*corev1.Node) {
	for _, name := range names {
		nodes = append(nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{Unschedulable: name == "cordoned"},
			Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse("10")}},
		})
	}
	return nodes
}

var anywhere = ConstraintsOf(&corev1.Pod{})

func TestRehouse(t *testing.T) {
	assert.Equal(t, []Outcome{Waits, Moves, Stays, Stays, Stays}, Rehouse(nodesOf("a", "cordoned", "b"), []Tenant{
		{"a", 3, Resources{Disk: 6}, anywhere},
		{"a", 2, Resources{Disk: 6}, anywhere},
		{"a", 1, Resources{Disk: 6}, anywhere},
		{"a", 9, Resources{Disk: 4}, nil},
		{"cordoned", 9, Resources{Disk: 1}, anywhere},
	}))
}

func TestSpare(t *testing.T) {
	guest := func(node string, disk int64, rivals string) Guest {
		return Guest{node, Resources{Disk: disk}, anywhere, rivals}
	}
	nodes := nodesOf("a", "b", "empty")
	assert.Equal(t, []string{"b"}, Spare(nodes, []Guest{guest("a", 5, "x"), guest("b", 5, "y"), {"b", Resources{Disk: 5}, nil, ""}}))
	assert.Empty(t, Spare(nodes, []Guest{guest("a", 5, "x"), guest("b", 5, "x")}))
	assert.Empty(t, Spare(nodes, []Guest{guest("a", 3, ""), guest("a", 3, ""), guest("b", 3, ""), guest("b", 3, "")}))
}

func TestAmountsStopAtTheLargest(t *testing.T) {
	huge := FromList(corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1e19"), corev1.ResourceCPU: resource.MustParse("1e18")})
	assert.Equal(t, Resources{CPU: math.MaxInt64, Memory: math.MaxInt64}, huge.Plus(huge))
}
