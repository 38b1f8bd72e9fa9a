package sweep

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/base/shell"
	"github.com/gfxsim/gfxsim/internal/run/oom"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/sim"
)

// The sweep's files for Slurm.
const (
	slurmDir   = "slurm"
	batchFile  = "batch.json"
	scriptFile = "task.sh"
)

// Slurm says how to submit a sweep. The nodes must see this host's files at the same paths.
type Slurm struct {
	// Task is the command that calls RunTask with two more arguments: the sweep's directory and the task's number.
	Task []string
	// Args go to sbatch after gfxsim's own, so they win.
	Args []string
	// Jobs bounds the tasks that run at once; 0 leaves that to Slurm.
	Jobs int
	// Tasks bounds the array's size; 0 is as many as the cluster allows, up to 1000.
	Tasks int
	// Submitted, if set, is told the job that is being waited for.
	Submitted func(job string)
}

// job names a job array. Its id is unique only within its cluster.
type job struct {
	ID      string `json:"job"`
	Cluster string `json:"cluster,omitempty"` // empty for the local one
}

func (j *job) String() string {
	if j.Cluster == "" {
		return j.ID
	}
	return j.ID + " on cluster " + j.Cluster
}

// batch is the latest submission. Task i runs Points[i], Points[i+Tasks] and so on.
type batch struct {
	job
	WorkDir string `json:"working_directory"`
	Tasks   int    `json:"tasks"`
	Points  []int  `json:"points"`
}

func slurmTool(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %s", name, cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return string(out), nil
}

// activeJob returns the sweep's job if any of its tasks is still waiting or running.
func (s *Sweep) activeJob(ctx context.Context) (*job, error) {
	b, err := atomicfile.ReadJSON[batch](filepath.Join(s.dir, slurmDir, batchFile))
	if _, noSlurm := exec.LookPath("squeue"); errors.Is(err, fs.ErrNotExist) || noSlurm != nil {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// Asking for the job by its id would be an error once Slurm has forgotten it.
	args := []string{"--noheader", "--all", "--format=%F", "--user=" + strconv.Itoa(os.Getuid())}
	if b.Cluster != "" {
		args = append(args, "--clusters="+b.Cluster)
	}
	jobs, err := slurmTool(ctx, "squeue", args...)
	if err != nil || !slices.Contains(strings.Fields(jobs), b.ID) {
		return nil, err
	}
	return &b.job, nil
}

// RunSlurm submits the pending points as a job array, waits for it and merges. If the sweep's last job
// is still active it waits for that one instead. Ending ctx leaves the job running.
func (s *Sweep) RunSlurm(ctx context.Context, o Slurm) error {
	job, err := s.activeJob(ctx)
	if err = cmp.Or(err, s.reload(), s.prepare(ctx)); err != nil {
		return err
	}
	// Waiting ends with ctx, or if standard input cannot be kept.
	waiting, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(sim.ErrInterrupted) })()
	switch pending := s.pending(); {
	case job == nil && len(pending) > 0:
		if err = s.begin(stop); err == nil {
			job, err = s.submit(context.WithoutCancel(ctx), o, pending) // a job must not go unrecorded
		}
	case job != nil && s.stdin != nil && s.digests.of(filepath.Join(s.dir, stdinFile)) == absent:
		err = s.stdin.publish(s.dir, stop) // the submitter left before its input ended
	}
	if err != nil {
		return err
	}
	if job != nil {
		if o.Submitted != nil {
			o.Submitted(job.String())
		}
		err = s.wait(waiting, job)
	}
	if err = cmp.Or(err, s.reload()); err == nil && s.Tally().Pending > 0 {
		err = fmt.Errorf("job %s ended before all its points did, as when a task is cancelled or runs out of time; its logs are in %s",
			job, filepath.Join(s.dir, slurmDir))
	}
	return s.merge(err)
}

var (
	arrayLimit     = lazy.Regexp(`(?m)^MaxArraySize\s*=\s*(\d+)|\bmax_array_tasks=(\d+)`)
	clustersOption = lazy.Regexp(`(?:^| )(?:--clusters?[= ]|-M ?)(\S+)`)
)

// maxTasks returns the largest array, up to most, that every cluster which sbatch may choose allows.
func maxTasks(ctx context.Context, sbatchArgs []string, most int) int {
	clusters := cmp.Or(os.Getenv("SBATCH_CLUSTERS"), os.Getenv("SLURM_CLUSTERS"))
	for _, m := range clustersOption().FindAllStringSubmatch(strings.Join(sbatchArgs, " "), -1) {
		clusters = m[1]
	}
	for cluster := range strings.SplitSeq(clusters, ",") {
		args := []string{"show", "config"}
		if cluster != "" {
			args = slices.Insert(args, 0, "--clusters="+cluster)
		}
		config, _ := slurmTool(ctx, "scontrol", args...) // without it, sbatch has the last word
		for _, m := range arrayLimit().FindAllStringSubmatch(config, -1) {
			if limit, _ := strconv.Atoi(m[1] + m[2]); limit > 0 {
				most = min(most, limit)
			}
		}
	}
	return most
}

func (s *Sweep) submit(ctx context.Context, o Slurm, points []int) (*job, error) {
	const defaultTasks = 1000 // Slurm's default MaxArraySize allows it
	if _, err := exec.LookPath("sbatch"); err != nil {
		return nil, errors.New("--slurm needs sbatch, which is not on PATH")
	}
	b := batch{Tasks: maxTasks(ctx, o.Args, min(len(points), cmp.Or(o.Tasks, defaultTasks))), Points: points}
	dir, err := filepath.Abs(s.dir)
	if err != nil {
		return nil, err
	}
	if strings.Contains(dir, `\`) {
		return nil, fmt.Errorf("%s has a backslash, which Slurm drops from the names of logs; choose another --out", dir)
	}
	own := filepath.Join(dir, slurmDir)
	script := "#!/bin/sh\nexec " + shell.Join(append(slices.Clone(o.Task), dir)...) + ` "$SLURM_ARRAY_TASK_ID"` + "\n"
	b.WorkDir, err = os.Getwd()
	err = cmp.Or(err, os.MkdirAll(own, 0o777), os.WriteFile(filepath.Join(own, scriptFile), []byte(script), 0o666),
		atomicfile.WriteJSON(filepath.Join(own, batchFile), b))
	if err != nil {
		return nil, err
	}

	array := fmt.Sprintf("--array=0-%d", b.Tasks-1)
	if o.Jobs > 0 {
		array += fmt.Sprintf("%%%d", o.Jobs)
	}
	args := slices.Concat(
		[]string{"--job-name=gfxsim", "--ntasks=1", fmt.Sprint("--cpus-per-task=", max(s.Options.Threads, 1)),
			"--output=" + filepath.Join(strings.ReplaceAll(own, "%", "%%"), "%A_%a.log")},
		o.Args, []string{"--parsable", array, filepath.Join(own, scriptFile)})
	out, err := slurmTool(ctx, "sbatch", args...)
	if err != nil {
		return nil, err
	}
	m := submittedJob().FindStringSubmatch(out)
	if m == nil {
		return nil, fmt.Errorf("sbatch printed no job id, but %q", out)
	}
	b.job = job{ID: m[1], Cluster: m[2]}
	return &b.job, atomicfile.WriteJSON(filepath.Join(own, batchFile), b)
}

// submittedJob matches what sbatch --parsable prints: the id, and the cluster if one was chosen.
var submittedJob = lazy.Regexp(`(?m)^(\d+)(?:;(.*))?$`)

// wait polls less and less often, to spare the cluster's controller, and bears with a few failures of it.
func (s *Sweep) wait(ctx context.Context, job *job) error {
	const first, longest, mostFailures = 250 * time.Millisecond, 30 * time.Second, 5
	for began, failures := time.Now(), 0; ; {
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w; job %s goes on, unless you scancel it", context.Cause(ctx), job)
		case <-time.After(min(first+time.Since(began)/10, longest)):
		}
		active, err := s.activeJob(ctx)
		if err != nil {
			failures++
			if failures >= mostFailures {
				return err
			}
			continue
		}
		if err := s.reload(); err != nil || active == nil {
			return err
		}
		failures = 0
	}
}

// RunTask runs one task's share of a sweep that RunSlurm submitted.
func RunTask(ctx context.Context, dir string, task int) error {
	b, err := atomicfile.ReadJSON[batch](filepath.Join(dir, slurmDir, batchFile))
	if err != nil {
		return err
	}
	if task < 0 || task >= b.Tasks {
		return fmt.Errorf("there is no task %d; the job has %d", task, b.Tasks)
	}
	if err := os.Chdir(b.WorkDir); err != nil {
		return err
	}
	r, err := attach(ctx, dir)
	if err != nil {
		return err
	}
	r.isolate = oom.Limited()
	for i := task; i < len(b.Points); i += b.Tasks {
		if _, err := r.outcome(b.Points[i]); err == nil { // before the task was requeued
			continue
		}
		if _, err := r.run(ctx, b.Points[i]); err != nil {
			return &session.Failure{Err: err}
		}
	}
	return nil
}
