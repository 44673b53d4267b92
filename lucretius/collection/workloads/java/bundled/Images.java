package lucretius;

import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import javax.imageio.ImageIO;

/** Encodes and decodes a thumbnail with the JDK's native JPEG codec. */
final class Images extends Workload {
    private static final int SIDE = 64;
    private final BufferedImage image = new BufferedImage(SIDE, SIDE, BufferedImage.TYPE_3BYTE_BGR);

    Images() {
        super(0.4, 0.9);
        ImageIO.setUseCache(false);
        for (int pixel = 0; pixel < SIDE * SIDE; pixel++) {
            image.setRGB(pixel % SIDE, pixel / SIDE, pixel * pixel);
        }
    }

    @Override
    protected void step() throws IOException {
        ByteArrayOutputStream jpeg = new ByteArrayOutputStream();
        ImageIO.write(image, "jpeg", jpeg);
        sink = ImageIO.read(new ByteArrayInputStream(jpeg.toByteArray())).getRGB(1, 1);
    }
}
