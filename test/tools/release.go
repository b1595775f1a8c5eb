package tools

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// release is a program or a .tar.gz from its makers, and the file that has its SHA-256.
type release struct{ url, sums string }

func (r release) fetch(bin string, programs []string) error {
	sums, err := download(r.sums)
	if err != nil {
		return err
	}
	data, err := download(r.url)
	if err != nil {
		return err
	}
	name := path.Base(r.url)
	if sum := fmt.Sprintf("%x", sha256.Sum256(data)); !lists(string(sums), sum, name) {
		return fmt.Errorf("%s has the checksum %s, which %s does not list for it", r.url, sum, r.sums)
	}
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	if !strings.HasSuffix(name, ".tar.gz") {
		return os.WriteFile(filepath.Join(bin, name), data, 0o755)
	}
	return unpack(data, bin, programs)
}

// lists reads lines of a checksum, alone or with a file's name.
func lists(sums, sum, name string) bool {
	for line := range strings.Lines(sums) {
		if f := strings.Fields(line); len(f) > 0 && f[0] == sum && (len(f) == 1 || strings.TrimPrefix(f[1], "*") == name) {
			return true
		}
	}
	return false
}

func download(url string) ([]byte, error) {
	response, err := (&http.Client{Timeout: 10 * time.Minute}).Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s; where there is no official build, as on macOS, install micromamba", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

func unpack(data []byte, bin string, programs []string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if name := path.Base(header.Name); header.Typeflag == tar.TypeReg && slices.Contains(programs, name) {
			program, err := io.ReadAll(archive)
			if err := errors.Join(err, os.WriteFile(filepath.Join(bin, name), program, 0o755)); err != nil {
				return err
			}
		}
	}
}
