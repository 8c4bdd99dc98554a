package wire

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// View is an Organization or a Project of the aggregated API.
type View struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`

	Spec   ViewSpec   `json:"spec,omitzero"`
	Status ViewStatus `json:"status"`
}

// ViewSpec is what a client can set through the gateway, besides labels and annotations.
type ViewSpec struct {
	Owners []v1alpha1.Subject `json:"owners,omitzero"`
}

// ViewStatus is what tenantgate knows of an organization or a project.
type ViewStatus struct {
	// Organization is set for a Project.
	Organization string `json:"organization,omitempty"`
	// Phase is Active, Pending, Suspended or Terminating.
	Phase string `json:"phase"`
	v1alpha1.People
}

// ViewList is a list of Organizations or of Projects.
type ViewList struct {
	metav1.TypeMeta
	metav1.ListMeta `json:"metadata"`

	Items []View `json:"items"`
}

// ViewRows returns the table that kubectl shows for a kind: the header, and then the cells of each item.
func ViewRows(kind string, items []View) [][]string {
	rows := [][]string{{"Name", "Organization", "Phase", "Owners", "Members", "Age"}}
	for _, item := range items {
		status, age := item.Status, "<unknown>"
		if !item.CreationTimestamp.IsZero() {
			age = duration.HumanDuration(time.Since(item.CreationTimestamp.Time))
		}
		rows = append(rows, []string{
			item.Name, status.Organization, status.Phase, firstNames(status.Owners, len(status.Owners)),
			firstNames(status.Members, status.MemberCount), age,
		})
	}
	for i := 0; kind == "Organization" && i < len(rows); i++ {
		rows[i] = slices.Delete(rows[i], 1, 2)
	}
	return rows
}

func firstNames(subjects []v1alpha1.Subject, count int) string {
	const shown = 3
	var names []string
	for _, subject := range subjects[:min(len(subjects), shown)] {
		names = append(names, subject.Name)
	}
	if count > shown {
		names = append(names, fmt.Sprint("+", count-shown))
	}
	return cmp.Or(strings.Join(names, ","), "<none>")
}
