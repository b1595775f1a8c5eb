package webhook

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/jobfit/jobfit/policy"
)

const gridPolicy = "storage: {maxwdir: 150000Mi, coreCount: 8, offset: 2000Mi, limitPercent: 120}\nscheduling: {placement: pack}\n"

// fixture is a synced server that knows the namespace and the queue of the sample review.
type fixture struct {
	*server
	handler  http.Handler
	registry *prometheus.Registry
	review   []byte
}

func newFixture(t testing.TB, log io.Writer) *fixture {
	review, err := os.ReadFile("../test/testdata/review.json")
	require.NoError(t, err)
	f, api := &fixture{registry: prometheus.NewRegistry(), review: review}, fake.NewFakeClient()
	f.server = newServer(Options{Log: slog.New(slog.NewJSONHandler(log, nil))}, api, api, f.registry)
	f.handler = f.routes()
	f.state.setNamespace(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "harvester", Labels: map[string]string{policy.LabelMode: "enforce"}}}, true)
	f.loadPolicy(configMap("ca-victoria-k8s-t2", gridPolicy))
	close(f.synced)
	return f
}

func configMap(name, text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{policy.DataKey: "apiVersion: jobfit.io/v1\n" + text}}
}

// edited is the sample review with one piece of text replaced.
func (f *fixture) edited(t testing.TB, old, text string) []byte {
	require.Contains(t, string(f.review), old)
	return bytes.Replace(f.review, []byte(old), []byte(text), 1)
}

func (f *fixture) post(path string, body []byte) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	f.handler.ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body)))
	return w
}

// allowed returns the answer, which must allow the object.
func (f *fixture) allowed(t testing.TB, path string, body []byte) *admissionv1.AdmissionResponse {
	t.Helper()
	w := f.post(path, body)
	require.Equal(t, http.StatusOK, w.Code, w.Body)
	var review admissionv1.AdmissionReview
	require.NoError(t, json.Unmarshal(w.Body.Bytes(), &review))
	require.Equal(t, "AdmissionReview", review.Kind)
	require.NotEmpty(t, review.Response.UID)
	require.True(t, review.Response.Allowed)
	return review.Response
}
