package policy

import (
	"errors"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Size is an amount of memory or disk, in thousandths of a byte: the finest that
// Kubernetes stores, so that 7.1Gi is exact.
type Size int64

// Cores is an amount of CPU, in millicores.
type Cores int64

// Percent is a ratio, in thousandths of a percent.
type Percent int64

// Units of the types above.
const (
	Mi      Size    = 1000 << 20
	Gi      Size    = 1000 << 30
	Core    Cores   = 1000
	Hundred Percent = 100 * 1000
)

// MaxQuantity is 1Pi in thousandths. Eight of them still fit an int64.
const MaxQuantity = 1000 << 50

const (
	maxQuantityText   = 64
	maxExponentDigits = 2
)

var (
	errNoQuantity = errors.New("is not a quantity")
	errNegative   = errors.New("is negative")
	errTooLarge   = errors.New("is above the limit of 1Pi")
	errOutOfRange = errors.New("is out of range")
)

// ParseQuantity reads a Kubernetes quantity from 0 to 1Pi, in thousandths, rounded up.
// Its errors complete a sentence that starts with the text.
func ParseQuantity(text string) (int64, error) {
	// resource.Quantity takes seconds over 1e10000000, so the text is bounded first.
	if len(text) > maxQuantityText {
		return 0, errOutOfRange
	}
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		exponent := strings.TrimLeft(text[e+1:], "+-")
		if len(exponent) > maxExponentDigits && strings.Trim(exponent, "0123456789") == "" {
			return 0, errOutOfRange
		}
	}
	q, err := resource.ParseQuantity(text)
	switch {
	case err != nil || !strings.ContainsAny(text, "0123456789"):
		return 0, errNoQuantity
	case q.Sign() < 0:
		return 0, errNegative
	case q.CmpInt64(MaxQuantity/1000) > 0:
		return 0, errTooLarge
	}
	return q.MilliValue(), nil
}

// String prints whole Mi as Mi, so that a line of arithmetic has one unit.
func (s Size) String() string {
	const kilobyte = 1000 * 1000
	switch {
	case s%Mi == 0:
		return strconv.FormatInt(int64(s/Mi), 10) + "Mi"
	case s < Mi || s%kilobyte == 0 && s%(Mi/1000) != 0:
		return resource.NewMilliQuantity(int64(s), resource.DecimalSI).String()
	}
	return thousandths(int64(s/(Mi/1000))) + "Mi"
}

// String prints whole cores as a number and others as millicores, as Kubernetes does.
func (c Cores) String() string {
	if c%Core == 0 {
		return strconv.FormatInt(int64(c/Core), 10)
	}
	return strconv.FormatInt(int64(c), 10) + "m"
}

// String prints the percentage with its sign.
func (p Percent) String() string {
	return thousandths(int64(p)) + "%"
}

func thousandths(n int64) string {
	whole := strconv.FormatInt(n/1000, 10)
	if n%1000 == 0 {
		return whole
	}
	return whole + "." + strings.TrimRight(strconv.FormatInt(1000+n%1000, 10)[1:], "0")
}
