package io.roce4j.analyzer.internal.decode;

import java.util.HashMap;
import java.util.Map;
import org.agrona.collections.IntHashSet;
import org.agrona.collections.Long2LongHashMap;

/**
 * Keeps apart tenants that use the same addresses in different VLANs. A tag alone shows no tenant, since routers and
 * mirrors change it. An address that sends from two MAC addresses in two VLANs, with no router between, does.
 */
public final class VlanTenants {
    private static final int MOST_REMEMBERED = 1 << 18;
    private static final long UNKNOWN = -1;

    /** Where each address was first seen to send. */
    private final Map<Address, LinkData> homes = new HashMap<>();

    private final IntHashSet tenants = new IntHashSet();

    /** By a pair of addresses, the VLAN whose hosts go by those addresses alone. */
    private final Long2LongHashMap plainVlans = new Long2LongHashMap(UNKNOWN);

    /** By a direction and a place, the VLAN that its hosts are named after, or 0. */
    private final Long2LongHashMap decided = new Long2LongHashMap(UNKNOWN);

    /** Moves a packet with a BTH to the hosts of its VLAN, if that is a tenant's. */
    public void assign(Packet packet) {
        long key = Address.mix(packet.directionHash, packet.place);
        long vlan = decided.get(key);
        if (vlan == UNKNOWN) {
            vlan = decide(packet.source(), packet.destination(), packet.link());
            decided.put(key, vlan);
        }
        if (vlan != 0) {
            packet.extra().tenantVlan = (int) vlan;
            packet.directionHash = Address.inTenant(packet.directionHash, (int) -vlan);
        }
    }

    private int decide(Address source, Address destination, LinkData link) {
        if (decided.size() >= MOST_REMEMBERED) {
            decided.clear();
        }
        int vlan = link.vlan();
        if (vlan <= 0 || source.tenant() != 0) {
            return 0;
        }
        if (!link.routed() && isAnotherHost(source, link) && tenants.add(vlan)) {
            decided.clear();
        }
        long pair = source.hash() + destination.hash();
        int plain = (int) plainVlans.get(pair);
        if (plain == UNKNOWN && !tenants.contains(vlan) && plainVlans.size() < MOST_REMEMBERED) {
            plainVlans.put(pair, vlan);
        }
        // Hosts that spoke before their VLAN proved a tenant's keep their names, and so their connections.
        return plain != vlan && (tenants.contains(vlan) || (plain != UNKNOWN && tenants.contains(plain))) ? vlan : 0;
    }

    private boolean isAnotherHost(Address sender, LinkData link) {
        LinkData home = homes.size() < MOST_REMEMBERED ? homes.putIfAbsent(sender, link) : homes.get(sender);
        return home != null
                && home.vlan() != link.vlan()
                && home.sourceMac() != link.sourceMac()
                && !tenants.contains(home.vlan());
    }
}
