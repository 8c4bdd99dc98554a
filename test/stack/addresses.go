//go:build e2e

package stack

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// reservations keeps a UDP socket open on each port that was handed out, so that no other stack picks that port while
// its program is down.
var reservations sync.Map

// FreeAddress returns a loopback address below the ephemeral ports, so that no
// outgoing connection takes it while its program is down.
func FreeAddress() string {
	listener := listenOnFreeAddress()
	_ = listener.Close()
	return listener.Addr().String()
}

// listenOnFreeAddress is for a server in this process. It could not listen on a FreeAddress at once, because a child
// process that is just starting may still hold the closed socket.
func listenOnFreeAddress() net.Listener {
	for {
		address := fmt.Sprintf("127.0.0.1:%d", 20000+rand.IntN(10000))
		reservation, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		reservations.Store(address, reservation)
		if listener, err := net.Listen("tcp", address); err == nil {
			return listener
		}
	}
}
