// Package wire has the bodies of tenantgate's own HTTP replies, for programs that call it.
package wire

import "time"

// LoginReply is the body of a successful POST /login.
type LoginReply struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expirationTimestamp"`
}
