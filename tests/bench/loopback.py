"""The floor for moving arrays: the same bytes echoed over a bare socket by another process."""

import multiprocessing
import socket

from .bench import repetitions, stopwatch


def receive_all(connection, buffer):
    """Returns False if the other side closes first."""
    return connection.recv_into(buffer, len(buffer), socket.MSG_WAITALL) == len(buffer)


def echo(listener, size):
    """Like a product, it answers only once it has all of the request."""
    connection, _ = listener.accept()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    buffer = bytearray(size)
    while receive_all(connection, buffer):
        connection.sendall(buffer)


def echo_times(payload):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = multiprocessing.get_context("fork").Process(
            target=echo, args=(listener, len(payload))
        )
        server.start()
        with socket.create_connection(listener.getsockname()) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            reply = bytearray(len(payload))

            def round_trip():
                connection.sendall(payload)
                receive_all(connection, reply)

            times = [stopwatch(round_trip)[0] for _ in repetitions()]
        server.join()
    assert reply == payload
    return times
