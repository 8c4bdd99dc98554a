package webhooks

import (
	"encoding/json"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apiserver/pkg/authentication/user"
)

func TestTokenReplyKeepsTextAsText(t *testing.T) {
	const odd = `a","groups":["system:masters"],\` + "\n,"
	type status = authenticationv1.TokenReviewStatus
	for _, test := range []struct {
		reply tokenReply
		want  status
	}{
		{tokenReply{}, status{}},
		{tokenReply{fault: odd}, status{Error: odd}},
		{
			tokenReply{who: &user.DefaultInfo{Name: "\xff"}},
			status{Authenticated: true, User: authenticationv1.UserInfo{Username: "\uFFFD"}},
		},
		{
			tokenReply{
				who: &user.DefaultInfo{
					Name: odd, UID: odd, Groups: []string{odd, ""},
					Extra: map[string][]string{odd: {odd, odd}, "none": nil},
				},
			},
			status{
				Authenticated: true, User: authenticationv1.UserInfo{
					Username: odd, UID: odd, Groups: []string{odd, ""},
					Extra: map[string]authenticationv1.ExtraValue{odd: {odd, odd}, "none": nil},
				},
			},
		},
	} {
		var got authenticationv1.TokenReview
		written := test.reply.appendTo(nil)
		if err := json.Unmarshal(written, &got); err != nil || !equality.Semantic.DeepEqual(got.Status, test.want) {
			t.Errorf("wrote %s (%v), want %+v", written, err, test.want)
		}
	}
}
