package cric

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/jobfit/jobfit/internal/text"
)

// maxName is that of a label's value, because pods are labelled with their policy's name.
const maxName = 63

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]+`)

// assignNames gives each queue that has a policy a ConfigMap name of its own.
func assignNames(queues []Queue) {
	// jobfit looks queues up without regard to case, so it cannot tell these twins apart.
	first, twins := map[string]string{}, map[string]bool{}
	for _, q := range queues {
		folded := strings.ToLower(q.Name)
		first[folded] = cmp.Or(first[folded], q.Name)
		twins[folded] = twins[folded] || first[folded] != q.Name
	}
	owners := map[string]string{}
	for i := range queues {
		q := &queues[i]
		if q.Policy == "" {
			continue
		}
		twin := twins[strings.ToLower(q.Name)]
		name := configMapName(q.Name, twin)
		if owner, taken := owners[name]; taken {
			q.Policy = ""
			q.Errors = append(q.Errors, message("nickname", "the earlier queue "+text.Quote(owner)+" has the same name; remove or rename one"))
			continue
		}
		if twin {
			q.Warnings = append(q.Warnings, message("nickname", "another queue differs only in letter case, and one policy will serve both; rename one"))
		}
		q.ConfigMap, owners[name] = name, q.Name
	}
}

// configMapName is the queue's name in lower case, if that is valid. Any other gets a hash,
// so that A_B never overwrites A-B, even when the two are imported from different files.
func configMapName(queue string, twin bool) string {
	name := strings.ToLower(queue)
	if !twin && len(name) <= maxName && len(validation.IsDNS1123Subdomain(name)) == 0 {
		return name
	}
	sum := sha256.Sum256([]byte(queue))
	suffix := "-" + hex.EncodeToString(sum[:4])
	name = strings.Trim(notAlphanumeric.ReplaceAllString(name, "-"), "-")
	name = strings.TrimRight(name[:min(len(name), maxName-len(suffix))], "-")
	return cmp.Or(name, "queue") + suffix
}
