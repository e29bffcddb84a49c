package monitor

import (
	"context"
	"maps"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
)

const maxSamples = 600

// series is a worker's samples for a run. When it is full, neighbouring samples are merged in pairs.
type series struct {
	roles   []contracts.Role
	samples []contracts.UsageSample
	halved  int
	inLast  int // how many the last sample stands for so far
}

func (s *series) take(b *batch) {
	for _, attempt := range b.Attempts {
		if !slices.Contains(s.roles, attempt.Role) {
			s.roles = append(s.roles, attempt.Role)
		}
	}
	for _, sample := range b.Samples {
		s.add(sample)
	}
}

func (s *series) add(sample contracts.UsageSample) {
	if s.inLast == 1<<s.halved && len(s.samples) == maxSamples {
		for i := range maxSamples / 2 {
			s.samples[i] = merged(s.samples[2*i], s.samples[2*i+1], 1)
		}
		s.samples = s.samples[:maxSamples/2]
		s.halved++
		s.inLast = 2 * s.inLast
	}
	if s.inLast == 0 || s.inLast == 1<<s.halved {
		s.samples = append(s.samples, sample)
		s.inLast = 1
		return
	}
	last := &s.samples[len(s.samples)-1]
	*last = merged(*last, sample, s.inLast)
	s.inLast++
}

// merged combines two samples, of which the earlier already stands for weight samples.
func merged(earlier, later contracts.UsageSample, weight int) contracts.UsageSample {
	return contracts.UsageSample{
		Time: later.Time, CPU: (earlier.CPU*float64(weight) + later.CPU) / float64(weight+1),
		Memory: max(earlier.Memory, later.Memory), Threads: max(earlier.Threads, later.Threads),
	}
}

// Usage implements api.Monitor.
func (r *Reader) Usage(ctx context.Context, id string) (contracts.Usage, error) {
	usage := contracts.Usage{Workers: []contracts.WorkerUsage{}}
	v, err := r.openRun(ctx, id)
	if err != nil {
		return usage, err
	}
	defer v.mutex.Unlock()
	for _, worker := range slices.Sorted(maps.Keys(v.usage)) {
		if s := v.usage[worker]; len(s.samples) > 0 {
			roles := slices.DeleteFunc(slices.Clone(contracts.Roles), func(role contracts.Role) bool {
				return !slices.Contains(s.roles, role)
			})
			usage.Workers = append(usage.Workers, contracts.WorkerUsage{
				Worker: worker, Roles: roles, Samples: slices.Clone(s.samples),
			})
		}
	}
	return usage, nil
}
