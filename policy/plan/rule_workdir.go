package plan

import (
	"path"
	"slices"
)

// addWorkdir gives the job a place to write that counts toward its storage limit. A repeated
// volume name or path would make the pod invalid, and shows that it has such a place already.
func addWorkdir(p *planner) {
	if p.Policy.Storage == nil || p.Policy.Storage.Workdir == nil || !p.hasMain() {
		return
	}
	w, mounts := p.Policy.Storage.Workdir, p.main.VolumeMounts.items()
	taken := func(other string) bool { return path.Clean(other) == path.Clean(w.MountPath) }
	if slices.ContainsFunc(p.spec.Volumes, func(v volume) bool { return v.Name == w.Volume }) ||
		slices.ContainsFunc(mounts, func(m volumeMount) bool { return taken(m.MountPath) }) ||
		slices.ContainsFunc(p.main.VolumeDevices, func(d volumeDevice) bool { return taken(d.DevicePath) }) {
		return
	}
	name := string(quote(w.Volume))
	p.change(Change{Field: fieldVolume + "." + w.Volume, To: "emptyDir", Why: "the work directory"})
	p.appendTo("/spec/volumes", missing(len(p.spec.Volumes) > 0), []byte(`{"name":`+name+`,"emptyDir":{}}`))
	p.change(Change{Container: p.Main, Field: fieldMount + "." + w.MountPath, To: w.Volume, Why: "the work directory"})
	p.appendTo(p.main.path()+"/volumeMounts", missing(len(mounts) > 0),
		[]byte(`{"name":`+name+`,"mountPath":`+string(quote(w.MountPath))+`}`))
}
