package differential

import (
	"fmt"
	"math"

	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"
)

const mebibyte = 1 << 20

// dice draws values from rapid, and remembers how each quantity was spelled.
type dice struct {
	t *rapid.T
	// spellings maps a quantity's canonical text to the JSON that a user typed.
	spellings map[string]string
}

// generate gives the same value for the same seed and index, so that one case can be replayed alone.
func generate[V any](seed, index int, draw func(dice) V) V {
	return rapid.Custom(func(t *rapid.T) V {
		return draw(dice{t: t, spellings: map[string]string{}})
	}).Example(seed<<24 + index)
}

var coin = rapid.Bool()

// below is uniform in [0, n). rapid's integers favour small values, so it is made of fair coins.
func (d dice) below(n int) int {
	value := 0
	for span := 1; span < 8*n; span *= 2 {
		value *= 2
		if coin.Draw(d.t, "coin") {
			value++
		}
	}
	return value % n
}

func (d dice) chance(percent int) bool { return d.below(100) < percent }

func pick[V any](d dice, values ...V) V { return values[d.below(len(values))] }

// maybe picks one of the values in so many percent of draws, and else gives the zero value.
func maybe[V any](d dice, percent int, values ...V) V {
	var none V
	if !d.chance(percent) {
		return none
	}
	return pick(d, values...)
}

// between is spread evenly over the orders of magnitude from low to high.
func (d dice) between(low, high float64) float64 {
	return low * math.Pow(high/low, float64(d.below(1000))/999)
}

// size spells about so many MiB in one of the ways that Kubernetes reads.
func (d dice) size(mib float64) string {
	bytes := mib * mebibyte
	return pick(d,
		fmt.Sprintf("%.0fMi", mib), fmt.Sprintf("%.0fMi", mib), fmt.Sprintf("+%.0fMi", mib),
		fmt.Sprintf("%.1fMi", mib), fmt.Sprintf("%.0fKi", mib*1024),
		fmt.Sprintf("%.0fGi", math.Ceil(mib/1024)), fmt.Sprintf("%.1fGi", mib/1024+0.05), fmt.Sprintf("%.6fTi", mib/mebibyte),
		fmt.Sprintf("%.0fk", bytes/1e3), fmt.Sprintf("%.0fM", bytes/1e6), fmt.Sprintf("%.0fG", math.Ceil(bytes/1e9)),
		fmt.Sprintf("%.0f", bytes), fmt.Sprintf("%.0fm", bytes*1000+1),
		fmt.Sprintf("%.0fe6", bytes/1e6), fmt.Sprintf("%.3fE9", bytes/1e9),
	)
}

// cores spells about so many cores.
func (d dice) cores(cores float64) string {
	whole := fmt.Sprintf("%.0f", math.Ceil(cores))
	return pick(d, whole, whole, whole+"e0", fmt.Sprintf("%.0fm", cores*1000), fmt.Sprintf("%.2f", cores), fmt.Sprintf("%.4f", cores))
}

func (d dice) quantity(text string) resource.Quantity {
	quantity := resource.MustParse(text)
	quantity.RoundUp(resource.Milli)
	spelling := `"` + text + `"`
	if last := text[len(text)-1]; last <= '9' && text[0] != '+' && d.chance(50) {
		spelling = text
	}
	d.spellings[quantity.String()] = spelling
	return quantity
}
