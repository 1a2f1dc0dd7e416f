/* There is no network. Its classes initialize, addresses can be parsed and printed, and whatever would make a
 * socket or look up a name fails. Natives that need a socket are never reached, and are left out. */
#include <netinet/in.h>
#include <poll.h>

#include "runtime/files/arguments.h"

#define DENIED "Java code may not use the network"

/* Linux's struct epoll_event, which a selector asks about before it is refused. */
#ifdef __x86_64__
enum { EPOLL_DATA_OFFSET = 4 };
#else
enum { EPOLL_DATA_OFFSET = 8 };
#endif

NATIVE(no_socket)
{
    return throw_new(thread, "java/net/SocketException", DENIED);
}

NATIVE(no_such_name)
{
    Buffer name = {};
    string_read(thread, args[1].o, &name);
    throw_new(thread, "java/net/UnknownHostException", "%s: " DENIED, buffer_string(&name));
    buffer_free(&name);
    return NO_VALUE;
}

NATIVE(no_such_address)
{
    return throw_new(thread, "java/net/UnknownHostException", DENIED);
}

/* For this name the library answers with the loopback address, and looks nothing up. */
NATIVE(host_name)
{
    return object_value(string_new(thread, TEXT("localhost")));
}

CONSTANT_NATIVE(unavailable, -1)
CONSTANT_NATIVE(poll_in, POLLIN)
CONSTANT_NATIVE(poll_out, POLLOUT)
CONSTANT_NATIVE(poll_error, POLLERR)
CONSTANT_NATIVE(poll_hang_up, POLLHUP)
CONSTANT_NATIVE(poll_invalid, POLLNVAL)
CONSTANT_NATIVE(epoll_data, EPOLL_DATA_OFFSET)
CONSTANT_NATIVE(epoll_size, EPOLL_DATA_OFFSET + sizeof(uint64_t))
CONSTANT_NATIVE(family_4, AF_INET)
CONSTANT_NATIVE(family_6, AF_INET6)
CONSTANT_NATIVE(size_4, sizeof(struct sockaddr_in))
CONSTANT_NATIVE(size_6, sizeof(struct sockaddr_in6))
CONSTANT_NATIVE(family_size, sizeof(sa_family_t))
CONSTANT_NATIVE(family_offset, offsetof(struct sockaddr, sa_family))
CONSTANT_NATIVE(port_4, offsetof(struct sockaddr_in, sin_port))
CONSTANT_NATIVE(address_4, offsetof(struct sockaddr_in, sin_addr))
CONSTANT_NATIVE(port_6, offsetof(struct sockaddr_in6, sin6_port))
CONSTANT_NATIVE(address_6, offsetof(struct sockaddr_in6, sin6_addr))
CONSTANT_NATIVE(scope_6, offsetof(struct sockaddr_in6, sin6_scope_id))
CONSTANT_NATIVE(flow_6, offsetof(struct sockaddr_in6, sin6_flowinfo))

const Native network_natives[] = {
    OF_CLASS("java/net/InetAddress"),
    BIND("init()V", native_zero),
    BIND("isIPv4Available()Z", native_true),
    BIND("isIPv6Supported()Z", native_zero),
    OF_CLASS("java/net/InetAddressImplFactory"),
    BIND("isIPv6Supported()Z", native_zero),
    OF_CLASS("java/net/Inet4Address"),
    BIND("init()V", native_zero),
    OF_CLASS("java/net/Inet6Address"),
    BIND("init()V", native_zero),
    OF_CLASS("java/net/DatagramPacket"),
    BIND("init()V", native_zero),

    OF_CLASS("java/net/Inet4AddressImpl"),
    BIND("getLocalHostName()Ljava/lang/String;", host_name),
    BIND("lookupAllHostAddr(Ljava/lang/String;)[Ljava/net/InetAddress;", no_such_name),
    BIND("getHostByAddr([B)Ljava/lang/String;", no_such_address),
    BIND("isReachable0([BI[BI)Z", no_socket),

    OF_CLASS("java/net/NetworkInterface"),
    BIND("init()V", native_zero),
    BIND("getAll()[Ljava/net/NetworkInterface;", native_zero),
    BIND("getByName0(Ljava/lang/String;)Ljava/net/NetworkInterface;", native_zero),
    BIND("getByIndex0(I)Ljava/net/NetworkInterface;", native_zero),
    BIND("getByInetAddress0(Ljava/net/InetAddress;)Ljava/net/NetworkInterface;", native_zero),
    BIND("boundInetAddress0(Ljava/net/InetAddress;)Z", native_zero),

    OF_CLASS("sun/net/spi/DefaultProxySelector"),
    BIND("init()Z", native_zero),

    OF_CLASS("sun/nio/ch/Net"),
    BIND("socket0(ZZZZ)I", no_socket),
    BIND("isIPv6Available0()Z", native_zero),
    BIND("isReusePortAvailable0()Z", native_zero),
    BIND("isExclusiveBindAvailable()I", unavailable),
    BIND("shouldShutdownWriteBeforeClose0()Z", native_zero),
    BIND("pollinValue()S", poll_in),
    BIND("polloutValue()S", poll_out),
    BIND("pollerrValue()S", poll_error),
    BIND("pollhupValue()S", poll_hang_up),
    BIND("pollnvalValue()S", poll_invalid),
    BIND("pollconnValue()S", poll_out),

    OF_CLASS("sun/nio/ch/NativeSocketAddress"),
    BIND("AFINET()I", family_4),
    BIND("AFINET6()I", family_6),
    BIND("sizeofSockAddr4()I", size_4),
    BIND("sizeofSockAddr6()I", size_6),
    BIND("sizeofFamily()I", family_size),
    BIND("offsetFamily()I", family_offset),
    BIND("offsetSin4Port()I", port_4),
    BIND("offsetSin4Addr()I", address_4),
    BIND("offsetSin6Port()I", port_6),
    BIND("offsetSin6Addr()I", address_6),
    BIND("offsetSin6ScopeId()I", scope_6),
    BIND("offsetSin6FlowInfo()I", flow_6),

    OF_CLASS("sun/nio/ch/UnixDomainSockets"),
    BIND("init()Z", native_true),
    BIND("socket0()I", no_socket),

    OF_CLASS("sun/nio/ch/EPoll"),
    BIND("eventSize()I", epoll_size),
    BIND("eventsOffset()I", native_zero),
    BIND("dataOffset()I", epoll_data),
    BIND("create()I", no_socket),

    OF_CLASS("sun/nio/ch/InheritedChannel"),
    REPLACE("getChannel()Ljava/nio/channels/Channel;", native_zero),

    OF_CLASS("jdk/net/LinuxSocketOptions"),
    BIND("keepAliveOptionsSupported0()Z", native_zero),
    BIND("quickAckSupported0()Z", native_zero),
    BIND("incomingNapiIdSupported0()Z", native_zero),
    {},
};
