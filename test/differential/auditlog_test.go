package differential

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: Metadata, verbs: [create], namespaces: [` + audited + `], resources: [{resources: [pods]}]}
`

// auditLog is the API server's audit backend, and so sees jobfit's audit annotations as an admin would.
type auditLog struct {
	mu      sync.Mutex
	patches map[string]chan string
}

// auditFlags make an API server send its audit log to a URL.
func auditFlags(dir, url string) (map[string]string, error) {
	policyFile, configFile := filepath.Join(dir, "audit-policy.yaml"), filepath.Join(dir, "audit-backend.yaml")
	if err := os.WriteFile(policyFile, []byte(auditPolicy), 0o600); err != nil {
		return nil, err
	}
	flags := map[string]string{"audit-policy-file": policyFile, "audit-webhook-config-file": configFile, "audit-webhook-mode": "blocking"}
	return flags, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"log": {Server: url}},
		Contexts:       map[string]*clientcmdapi.Context{"log": {Cluster: "log"}},
		CurrentContext: "log",
	}, configFile)
}

func (l *auditLog) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var events struct {
		Items []struct {
			AuditID     string
			Annotations map[string]string
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&events); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	for _, event := range events.Items {
		var patch string
		for key, value := range event.Annotations {
			if strings.HasSuffix(key, "jobfit.io/patch") {
				patch = value
			}
		}
		l.slot(event.AuditID) <- patch
	}
}

func (l *auditLog) slot(id string) chan string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.patches[id] == nil {
		l.patches[id] = make(chan string, 1)
	}
	return l.patches[id]
}

// patch waits for a request's audit event, and returns the patch that jobfit reported in it.
func (l *auditLog) patch(ctx context.Context, id string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case patch := <-l.slot(id):
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.patches, id)
		return patch, nil
	case <-ctx.Done():
		return "", fmt.Errorf("waiting for audit event %s: %w", id, ctx.Err())
	}
}
