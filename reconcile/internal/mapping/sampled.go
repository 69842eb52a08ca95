package mapping

import (
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/option"
)

// Sampled returns the inputs with each [dataset.Sampler] replaced by its sampled form, or nil if none has one. Their
// columns may be incomplete until they have been scanned, so the caller goes back to the inputs themselves if planning
// fails in any way, or reading with [dataset.ErrBeyondSample].
func Sampled(inputs ...option.Input) (sampled []option.Input) {
	for n, in := range inputs {
		sampler, ok := in.Dataset.(dataset.Sampler)
		if !ok {
			continue
		}
		if file := sampler.Sampled(); file != nil {
			if sampled == nil {
				sampled = slices.Clone(inputs)
			}
			sampled[n].Dataset = file
		}
	}
	return sampled
}
