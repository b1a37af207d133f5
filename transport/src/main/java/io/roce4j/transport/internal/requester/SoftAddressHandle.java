package io.roce4j.transport.internal.requester;

import io.roce4j.transport.AddressHandle;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.internal.engine.DeviceObject;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.link.Route;

/** An address handle. */
public final class SoftAddressHandle extends DeviceObject implements AddressHandle {
    final ProtectionDomain domain;
    final Route route;

    /** Creates a handle for {@code route}. */
    public SoftAddressHandle(Engine engine, ProtectionDomain domain, Route route) {
        super(engine, "address handle");
        this.domain = domain;
        this.route = route;
        use((DeviceObject) domain);
    }

    @Override
    public AddressVector path() {
        return route.path();
    }
}
