package cric

const (
	keyCPURequest     = "k8s.resources.requests.cpu_scheduling_ratio"
	keyMemoryRequest  = "k8s.resources.requests.memory_scheduling_ratio"
	keyUseMemoryLimit = "k8s.resources.limits.use_memory_limit"
	keyMemoryLimit    = "k8s.resources.limits.memory_limit_safety_factor"
	keyMemoryHeadroom = "k8s.resources.limits.memory_limit_min_offset"

	maxLimitPercent = 100_000
)

type cpu struct {
	RequestPercent float64 `yaml:"requestPercent"`
}

type memory struct {
	RequestPercent float64 `yaml:"requestPercent"`
	LimitPercent   float64 `yaml:"limitPercent,omitempty"`
	LimitHeadroom  string  `yaml:"limitHeadroom,omitempty"`
}

func (c *converter) cpu() cpu {
	return cpu{c.percent(keyCPURequest, 90, 1, 100)}
}

func (c *converter) memory() memory {
	m := memory{RequestPercent: c.percent(keyMemoryRequest, 100, 1, 100)}
	if !c.flag(keyUseMemoryLimit, false) {
		c.drop("use_memory_limit is not true", keyMemoryLimit, keyMemoryHeadroom)
		return m
	}
	m.LimitPercent = c.percent(keyMemoryLimit, 100, 100, maxLimitPercent)
	m.LimitHeadroom = c.offset(keyMemoryHeadroom)
	return m
}
