package insights

import "context"

// refusals shows an owner the refusals of what it owns, and everybody else only their own.
func (a *Answerer) refusals(ctx context.Context, q *Question) (Report, error) {
	caller := q.View.Caller
	if caller.IsSystem() {
		return a.Refusals.recent(q.Query.Get("organization")), nil
	}
	v, err := q.enter(ctx)
	if err != nil {
		return nil, err
	}
	report := a.Refusals.recent(v.tenant.Name)
	var shown []Refusal
	for _, item := range report.Items {
		// A tenant of the same name may have been deleted.
		if item.Last.Before(v.tenant.Created.Time) {
			continue
		}
		if item.User != caller.User.GetName() || item.Tenant != caller.Tenant.Name {
			if manages, err := v.manages(ctx, q.View.PlaceOf(item.Namespace)); err != nil {
				return nil, err
			} else if !manages || item.isPrivate && v.standing != Owner {
				continue
			} else if item.isPrivate {
				item.Reason, item.Namespace, item.Name = "", "", ""
			}
		}
		shown = append(shown, item)
	}
	report.Items = shown
	return report, nil
}
