ARG NODE_VERSION=22

# The full image has the compiler that better-sqlite3 needs where it finds no prebuilt binary.
FROM node:${NODE_VERSION}-bookworm AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
COPY scripts scripts
RUN npm ci
COPY . .
# The image holds what the package holds, with the lockfile's dependencies. The optional ones are
# Next's compiler and image library, which serving does not use.
RUN npm pack \
 && mkdir /app \
 && tar -xzf watchglass-*.tgz -C /app --strip-components=1 \
 && npm prune --omit=dev --omit=optional --ignore-scripts \
 && mv node_modules /app/

FROM node:${NODE_VERSION}-bookworm-slim
COPY --from=build /app /app
RUN ln -s /app/dist/watchglass.js /usr/local/bin/watchglass \
 && install -d -o 1000 -g 1000 /data
ENV NODE_ENV=production
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /data
VOLUME /data
EXPOSE 4680
ENTRYPOINT ["watchglass"]
CMD ["serve", "--config", "/etc/watchglass/watchglass.yaml", "--host", "0.0.0.0", "--data-dir", "/data"]
