package lucretius;

import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.NetworkInterface;

/** Finds the loopback interface, opens a socket on it, and sends itself datagrams. */
final class Sockets extends Workload {
    Sockets() {
        super(0.1, 0.5);
    }

    @Override
    protected void step() throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        sink = NetworkInterface.getByInetAddress(loopback).getMTU();
        try (DatagramSocket socket = new DatagramSocket(0, loopback)) {
            socket.connect(socket.getLocalSocketAddress());
            DatagramPacket packet = new DatagramPacket(new byte[1024], 1024);
            for (int round = 0; round < 60; round++) {
                socket.send(packet);
                socket.receive(packet);
            }
        }
    }
}
