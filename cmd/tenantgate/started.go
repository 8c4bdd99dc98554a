package main

import (
	"errors"
	"net"

	"github.com/spf13/cobra"
)

func startedCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "started SOCKET",
		Short: "Check the --started-socket of a replica, as a pod's startup probe",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			connection, err := new(net.Dialer).DialContext(command.Context(), "unix", args[0])
			if err != nil {
				return errors.Join(errors.New("the replica has not taken the ports over; its log says why"), err)
			}
			return connection.Close()
		},
	}
}
