# Stands in for debian:bookworm-slim on a machine that reaches no container registry.
FROM scratch
ADD rootfs.tar /
COPY dpkg.cfg /etc/dpkg/dpkg.cfg.d/slim
COPY apt.conf /etc/apt/apt.conf.d/slim
# update-ca-certificates rebuilds the bundle from this folder, so the host's authorities outlive an upgrade.
COPY certificates/ /usr/local/share/ca-certificates/
# Exit status 101 from policy-rc.d keeps a package from starting its service during a build.
RUN update-ca-certificates \
 && printf '#!/bin/sh\nexit 101\n' > /usr/sbin/policy-rc.d \
 && chmod 755 /usr/sbin/policy-rc.d \
 && chmod 644 /etc/dpkg/dpkg.cfg.d/slim /etc/apt/apt.conf.d/slim \
 && mkdir -p /usr/share/man/man1 /var/cache/apt/archives/partial
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    SSL_CERT_DIR=/etc/ssl/certs \
    PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
    REQUESTS_CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt \
    CURL_CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt \
    GIT_SSL_CAINFO=/etc/ssl/certs/ca-certificates.crt \
    NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt \
    CARGO_HTTP_CAINFO=/etc/ssl/certs/ca-certificates.crt
CMD ["bash"]
