package dialecttest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// Systems give out the ports from endPort up to any socket that asks for none.
const firstPort, endPort = 10_000, 32_768

// reservations keeps the sockets of [reservePort] from being collected, which would close them.
var reservations struct {
	sync.Mutex
	sockets []net.PacketConn
}

// reservePort returns a loopback TCP port for a server that binds it later, and again after a restart.
//
// A port that the system had chosen could go to another socket meanwhile, so this one is from below that range.
// Holding the UDP port of the same number keeps other test processes from choosing it, until this one ends.
func reservePort() (port int, err error) {
	for range 100 {
		port = firstPort + rand.IntN(endPort-firstPort)
		if err = reserve(fmt.Sprint("127.0.0.1:", port)); err == nil {
			break
		}
	}
	return port, err
}

func reserve(address string) error {
	socket, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return errors.Join(err, socket.Close())
	}
	reservations.Lock()
	defer reservations.Unlock()
	reservations.sockets = append(reservations.sockets, socket)
	return listener.Close()
}
