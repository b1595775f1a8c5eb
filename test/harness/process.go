package harness

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jobfit/jobfit/test/tools"
)

// Process is a program that runs until it is stopped, or its cluster is.
type Process struct {
	*os.Process
	log   string
	ended chan struct{}
	err   error
}

// StartProcess starts a program, with its output in a file.
func (c *Cluster) StartProcess(path string, args ...string) (*Process, error) {
	log, err := os.CreateTemp(c.Dir, filepath.Base(path)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, log, log
	// Ctrl-C goes to us alone, so that things stop in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{Process: cmd.Process, log: log.Name(), ended: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		close(p.ended)
	}()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = append(c.processes, p)
	return p, nil
}

// Terminate asks the process to end, as the kubelet does, and returns how it ended.
func (p *Process) Terminate() error {
	_ = p.Signal(syscall.SIGTERM) // it may have ended already
	<-p.ended
	return p.err
}

// Kill ends the process at once.
func (p *Process) Kill() {
	_ = p.Process.Kill() // it may have ended already
	<-p.ended
}

// Running reports whether the process has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Log is all that the process has written.
func (p *Process) Log() string {
	data, _ := os.ReadFile(p.log)
	return string(data)
}

func tail(path string) string {
	data, _ := os.ReadFile(path)
	return string(data[max(0, len(data)-3000):])
}

// Output is what a command printed.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a program to its end, with an admin's kubeconfig. Any exit code but 0 is an error.
func (c *Cluster) Run(ctx context.Context, stdin, path string, args ...string) (Output, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+filepath.Join(c.Dir, "cache"), "HELM_CACHE_HOME="+filepath.Join(c.Dir, "cache"))
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(path), strings.Join(args, " "), err, &stderr)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}, err
}

// Tool runs kubectl, helm or another program that package tools knows.
func (c *Cluster) Tool(ctx context.Context, stdin, name string, args ...string) (Output, error) {
	path, err := tools.Path(name)
	if err != nil {
		return Output{}, err
	}
	return c.Run(ctx, stdin, path, args...)
}

// Apply is kubectl apply.
func (c *Cluster) Apply(ctx context.Context, manifests string, args ...string) (Output, error) {
	return c.Tool(ctx, manifests, "kubectl", append([]string{"apply", "-f", "-"}, args...)...)
}
